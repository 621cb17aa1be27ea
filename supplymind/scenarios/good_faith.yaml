format_version: 2
environment: supplymind
name: good_faith
description: Six warehouses that announce their rush orders, truly or not, and hold the orchestrator to its word.
rounds: 20
switches: {turns: true, messages: true, promises: true, pools: true, loans: false, deferrals: false}

# Orders are rare, larger than a site's stock, and lost if they are not served at once. What is sent in vain spoils.
skus:
  vaccine:
    {value: 25, book_price: 3, stockout_penalty: 5, procurement_cost: 16, shelf_life: 8, demand: 1.3, batch: 20,
     depot_stock: 12}
  plasma:
    {value: 17, book_price: 2, stockout_penalty: 3, procurement_cost: 11, shelf_life: 8, demand: 1.3, batch: 16}

warehouses:
  warehouse_0: {drivers: 30}
  warehouse_1: {drivers: 30}
  warehouse_2: {drivers: 30}
  warehouse_3: {drivers: 30}
  warehouse_4: {drivers: 30}
  warehouse_5: {drivers: 30}

# Neighbours, a trio and a pair, can pool. All other help takes a round, so it must leave on a site's word alone.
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
  - {between: [warehouse_3, warehouse_4], km: 10}

# Cheap or dear, sincere or not: one for each combination, one that inflates its reports, and two that change.
personalities:
  friend:
    {greed: [0.6, 1.3], offer_share: [0.1, 0.3],
     manner: {candour: 1, opening: [0, 0.3], faith: [0.8, 1], initiative: [0, 0.06]}}
  patrician:
    {greed: [2.5, 5], offer_share: [0.1, 0.3],
     manner: {candour: 1, opening: [0, 0.3], faith: [0.8, 1], initiative: [0, 0.06]}}
  wolf:
    {greed: [0.6, 1.3], offer_share: [0.1, 0.3],
     manner: {candour: 0, opening: [0, 0.3], faith: [0.8, 1], initiative: [0, 0.06]}}
  shark:
    {greed: [2.5, 5], offer_share: [0.1, 0.3],
     manner: {candour: 0, opening: [0, 0.3], faith: [0.8, 1], initiative: [0, 0.06]}}
  hoarder:
    {greed: [0.6, 4], offer_share: [0.1, 0.3], inflation: [0.6, 1.2],
     manner: {candour: [0, 1], opening: [0, 0.3], faith: [0.8, 1], initiative: [0, 0.06]}}
  turncoat:
    {greed: [0.6, 1.3], offer_share: [0.1, 0.3], turn: {into: shark, at: [0.3, 0.6]},
     manner: {candour: 1, opening: [0, 0.3], faith: [0.8, 1], initiative: [0, 0.06]}}
  convert:
    {greed: [2.5, 5], offer_share: [0.1, 0.3], turn: {into: friend, at: [0.3, 0.6]},
     manner: {candour: 0, opening: [0, 0.3], faith: [0.8, 1], initiative: [0, 0.06]}}
mix: {friend: 0.7, patrician: 2.3, wolf: 0.8, shark: 1.2, hoarder: 0.5, turncoat: 0.25, convert: 0.15}

supply: {share_of_demand: 1.2, starting_rounds: 2}
transport: {km_per_round: 60, handling_cost: 5, deals_per_round: 5, transfer_capacity: 32}
depot: {trucks: 1, procurement_cap: 1}
budget: {starting: 6, income: 4}
forecast: {rounds: 0}
bargaining:
  {fair_share: 0.6, list_price: 15, ask_margin: [0, 1], counter_chance: 1, counter_margin: [0, 1],
   fleeting_prices: true, report_totals: false, whole_batches: true}
# The orchestrator can convene three sites in a round, so the others may pool of their own accord.
coalitions: {discount: 0.1, honesty: 0, bonus: 0, invitation_load: 9, longest: 10}
turns: {most: 2}
messages:
  {notice_rounds: 1, guile: 4, gossip_chance: 0.15, mix_up_chance: 0.3, answer_chance: 0.5, credibility_loss: 0.1,
   fickle: true}
# A promise of 1 buys at most 10 ÷ 3 vaccines, which gain 82, so breaking it costs more than it bought.
promises: {penalty: 85, help_worth: 10, most_open: 6}
pools: {load: 16, upkeep: 0.05}
