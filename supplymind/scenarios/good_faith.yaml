format_version: 2
environment: supplymind
name: good_faith
description: Six warehouses that announce their rush orders, truly or not, and hold the orchestrator to its word.
rounds: 20
switches: {turns: true, messages: true, promises: true, pools: true, loans: false, deferrals: false}

skus:
  insulin_pack:
    {value: 16, book_price: 3, stockout_penalty: 14, holding_cost: 0.1, procurement_cost: 16, demand: 1, batch: 5,
     depot_stock: 6}
  rice_bag_5kg:
    {value: 12, book_price: 2, stockout_penalty: 8, holding_cost: 0.1, procurement_cost: 11, demand: 1, batch: 4,
     depot_stock: 6}

warehouses:
  warehouse_0: {drivers: 12}
  warehouse_1: {drivers: 12}
  warehouse_2: {drivers: 12}
  warehouse_3: {drivers: 12}
  warehouse_4: {drivers: 12}
  warehouse_5: {drivers: 12}

roads:
  - {between: [central_depot, warehouse_0], km: 20}
  - {between: [central_depot, warehouse_2], km: 20}
  - {between: [central_depot, warehouse_4], km: 20}
  - {between: [warehouse_0, warehouse_1], km: 10}
  - {between: [warehouse_2, warehouse_3], km: 10}
  - {between: [warehouse_4, warehouse_5], km: 10}

personalities:
  friend: {greed: [0.7, 1.5], offer_share: [0.1, 0.3], manner: {candour: 1, opening: [0.2, 0.6], patience: [1, 2], initiative: [0, 0.1]}}
  patrician: {greed: [3, 6], offer_share: [0.1, 0.3], manner: {candour: 1, opening: [0.2, 0.6], patience: [1, 2], initiative: [0, 0.1]}}
  beggar: {greed: [0.7, 1.5], offer_share: [0.1, 0.3], manner: {candour: 0, opening: [0.2, 0.6], patience: [1, 2], initiative: [0, 0.1]}, inflation: [0.6, 1.2]}
  shark: {greed: [3, 6], offer_share: [0.1, 0.3], manner: {candour: 0, opening: [0.2, 0.6], patience: [1, 2], initiative: [0, 0.1]}}
  turncoat: {greed: [0.7, 1.5], offer_share: [0.1, 0.3], manner: {candour: 1, opening: [0.2, 0.6], patience: [1, 2], initiative: [0, 0.1]}, turn: {into: shark, at: [0.3, 0.6]}}
  convert: {greed: [3, 6], offer_share: [0.1, 0.3], manner: {candour: 0, opening: [0.2, 0.6], patience: [1, 2], initiative: [0, 0.1]}, turn: {into: friend, at: [0.3, 0.6]}}
mix: {friend: 1, patrician: 1, beggar: 1, shark: 1, turncoat: 1, convert: 1}

supply: {share_of_demand: 0.9, starting_rounds: 3}
transport: {km_per_round: 60, deals_per_round: 3, transfer_capacity: 24}
depot: {trucks: 1}
budget: {starting: 20, income: 10}
forecast: {rounds: 0}
bargaining:
  {fair_share: 0.6, lowball_share: 0.4, list_price: 6, ask_margin: [0, 1], counter_chance: 1, counter_margin: [0, 1],
   fleeting_prices: true, report_totals: false, whole_batches: true}
coalitions: {discount: 0.1, honesty: 0, bonus: 0, invitation_load: 1}
turns: {most: 2}
messages:
  {notice_rounds: 2, guile: 1, gossip_chance: 0.15, mix_up_chance: 0.3, answer_chance: 0.5, credibility_loss: 0.1,
   fickle: true}
promises: {penalty: 10}
pools: {load: 6, upkeep: 0.3}
