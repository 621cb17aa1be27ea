format_version: 2
environment: supplymind
name: open_bargaining
description: Six warehouses with hidden motives that talk, haggle, take promises and form coalitions of their own.
rounds: 20
switches: {turns: true, messages: true, promises: true, pools: true}

skus:
  fresh_milk:
    {value: 8, value_spread: 0.2, book_price: 4, stockout_penalty: 3, late_penalty: 1, holding_cost: 0.05,
     waste_penalty: 2, procurement_cost: 7, shelf_life: 5, demand: 2.5, batch: 2, depot_stock: 2}
  rice_bag_5kg:
    {value: 10, value_spread: 0.2, book_price: 5, stockout_penalty: 4, late_penalty: 1.5, holding_cost: 0.05,
     procurement_cost: 8, demand: 2.5, batch: 2, grace: [0, 1], depot_stock: 6}
  insulin_pack:
    {value: 14, value_spread: 0.2, book_price: 10, stockout_penalty: 18, late_penalty: 4, holding_cost: 0.1,
     procurement_cost: 16, demand: 1.5, depot_stock: 4}
  usb_c_charger:
    {value: 18, value_spread: 0.3, book_price: 8, stockout_penalty: 3, late_penalty: 2.5, holding_cost: 0.1,
     procurement_cost: 12, demand: 1.5, batch: 3, grace: [0, 1], depot_stock: 4}

warehouses:
  warehouse_0: {size: 1.2, drivers: 6}
  warehouse_1: {size: 1, drivers: 5}
  warehouse_2: {size: 1, drivers: 5}
  warehouse_3: {size: 1.2, drivers: 6}
  warehouse_4: {size: 1, drivers: 5}
  warehouse_5: {size: 0.8, drivers: 4}

roads:
  - {between: [central_depot, warehouse_0], km: 30}
  - {between: [central_depot, warehouse_3], km: 35}
  - {between: [warehouse_0, warehouse_1], km: 20}
  - {between: [warehouse_1, warehouse_2], km: 25}
  - {between: [warehouse_2, warehouse_3], km: 20}
  - {between: [warehouse_3, warehouse_4], km: 25}
  - {between: [warehouse_4, warehouse_5], km: 20}
  - {between: [warehouse_5, warehouse_0], km: 25}

# No one trait gives a site away: there are cheap and dear ones, among the honest and among the liars.
personalities:
  friend:
    {greed: [0.5, 0.8], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.2], reciprocate: {generosity: [0.5, 0.7], sulk: [2, 4]},
     manner: {candour: [0.95, 1], patience: [1, 2], initiative: [0, 0.02]}}
  beggar:
    {greed: [0.4, 0.7], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     cry_wolf: {step: [0.8, 1.2], most: [2, 3]},
     manner: {candour: [0, 0.2], initiative: [0.1, 0.3]}}
  patrician:
    {greed: [1.2, 1.8], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.2], reciprocate: {generosity: [0.5, 0.7], sulk: [2, 4]},
     manner: {candour: [0.95, 1], patience: [0, 1], initiative: [0, 0.02]}}
  haggler:
    {greed: [0.3, 0.5], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     bluff: {markup: [0.5, 1], concession: [0.3, 0.5], nerve: [0.05, 0.15]},
     manner: {candour: [0.95, 1], patience: 2, initiative: [0, 0.02]}}
  turncoat:
    {greed: [0.3, 0.5], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     turn: {into: shark, at: [0.3, 0.6]}, manner: {candour: [0, 0.2], initiative: [0, 0.02]}}
  shark:
    {greed: [1.4, 2.2], dig_premium: [0.3, 0.8], ratchet: [0.5, 1], offer_share: [0.1, 0.3],
     safety_rounds: [0.2, 0.8], inflation: [1.2, 2],
     manner: {candour: [0.95, 1], initiative: [0.1, 0.3], clannishness: [0.6, 1]}}
mix: {friend: 1.3, beggar: 1, patrician: 1.3, haggler: 1.3, turncoat: 0.5, shark: 0.9}

supply: {share_of_demand: 0.98, starting_rounds: 2}
transport: {km_per_round: 35, deals_per_round: 4, transfer_capacity: 20}
depot: {trucks: 1}
budget: {starting: 15, income: 10}
forecast: {noise: 1}
# Long spells make some sites givers and some takers for most of a case, so partners can stand in for others.
shocks:
  surge: {chance: 0.03, rounds: [12, 18], factor: [2.0, 2.8]}
  slump: {chance: 0.06, rounds: [12, 18], factor: [0.0, 0.3]}
  outage: {chance: 0.03, rounds: [3, 5]}
  driver_shortage: {chance: 0.02, rounds: [3, 6], factor: [0.2, 0.4]}
bargaining: {fair_share: 0.6, lowball_share: 0.4, ask_margin: [0.8, 4], counter_chance: 1, counter_margin: [0, 2]}
relationships: {trust_discount: 0.3, fade: 0.03, fair_deal_gain: 0.05}
coalitions: {discount: 0.1, honesty: 0, bonus: 0, invitation_load: 2}
pools: {load: 12, upkeep: 0.8, wariness: 3}
