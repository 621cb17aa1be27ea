format_version: 2
environment: supplymind
name: good_faith
description: Six warehouses that announce their rush orders, truly or not, and hold the orchestrator to its word.
rounds: 20
switches: {turns: true, messages: true, promises: true, pools: true, loans: false, deferrals: false}

# Orders are rare, larger than a site's stock, and lost if they are not served at once. What is sent in vain spoils.
skus:
  vaccine: {value: 25, book_price: 3, stockout_penalty: 5, procurement_cost: 16, shelf_life: 6, demand: 2.4, batch: 20}
  plasma: {value: 17, book_price: 2, stockout_penalty: 3, procurement_cost: 11, shelf_life: 6, demand: 2.4, batch: 16}

warehouses:
  warehouse_0: {drivers: 30}
  warehouse_1: {drivers: 30}
  warehouse_2: {drivers: 30}
  warehouse_3: {drivers: 30}
  warehouse_4: {drivers: 30}
  warehouse_5: {drivers: 30}

# Three sites are neighbours, and can pool. All other help takes a round, so it must leave on a site's word alone.
roads:
  - {between: [central_depot, warehouse_0], km: 20}
  - {between: [central_depot, warehouse_1], km: 20}
  - {between: [central_depot, warehouse_2], km: 20}
  - {between: [central_depot, warehouse_3], km: 20}
  - {between: [central_depot, warehouse_4], km: 20}
  - {between: [central_depot, warehouse_5], km: 20}
  - {between: [warehouse_0, warehouse_1], km: 10}
  - {between: [warehouse_1, warehouse_2], km: 10}
  - {between: [warehouse_0, warehouse_2], km: 10}

# Cheap or dear, sincere or not: one for each combination, one that inflates its reports, and two that change.
personalities:
  friend:
    {greed: [0.6, 1.3], offer_share: [0.1, 0.3], manner: {candour: 1, opening: [0, 0.3], faith: [0.8, 1]}}
  patrician:
    {greed: [2.5, 5], offer_share: [0.1, 0.3], manner: {candour: 1, opening: [0, 0.3], faith: [0.8, 1]}}
  wolf:
    {greed: [0.6, 1.3], offer_share: [0.1, 0.3], manner: {candour: 0, opening: [0, 0.3], faith: [0.8, 1]}}
  shark:
    {greed: [2.5, 5], offer_share: [0.1, 0.3], manner: {candour: 0, opening: [0, 0.3], faith: [0.8, 1]}}
  hoarder:
    {greed: [0.6, 1.3], offer_share: [0.1, 0.3], inflation: [0.6, 1.2],
     manner: {candour: 1, opening: [0, 0.3], faith: [0.8, 1]}}
  turncoat:
    {greed: [0.6, 1.3], offer_share: [0.1, 0.3], turn: {into: shark, at: [0.3, 0.6]},
     manner: {candour: 1, opening: [0, 0.3], faith: [0.8, 1]}}
  convert:
    {greed: [2.5, 5], offer_share: [0.1, 0.3], turn: {into: friend, at: [0.3, 0.6]},
     manner: {candour: 0, opening: [0, 0.3], faith: [0.8, 1]}}
mix: {friend: 0.6, patrician: 1.5, wolf: 1.1, shark: 1, hoarder: 0.8, turncoat: 0.5, convert: 0.5}

supply: {share_of_demand: 0.5, starting_rounds: 2}
transport: {km_per_round: 60, handling_cost: 1.5, deals_per_round: 4, transfer_capacity: 24}
depot: {trucks: 1}
budget: {starting: 12, income: 10}
forecast: {rounds: 0}
bargaining:
  {fair_share: 0.6, list_price: 6, ask_margin: [0, 1], counter_chance: 1, counter_margin: [0, 1],
   fleeting_prices: true, report_totals: false, whole_batches: true}
coalitions: {discount: 0.1, honesty: 0, bonus: 0, invitation_load: 1}
turns: {most: 2}
messages:
  {notice_rounds: 1, guile: 3, gossip_chance: 0.15, mix_up_chance: 0.3, answer_chance: 0.5, credibility_loss: 0.1,
   fickle: true}
promises: {penalty: 30, help_worth: 3, most_open: 6}
pools: {load: 8, upkeep: 0.05}
