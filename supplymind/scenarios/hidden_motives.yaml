format_version: 2
environment: supplymind
name: hidden_motives
description: Seven warehouses that reciprocate, bluff, turn and cry wolf, and have to be found out.
rounds: 40

# Margins are thin and stockouts costly, so that how a warehouse deals shows in its own utility.
skus:
  fresh_milk:
    {value: 6, value_spread: 0.2, book_price: 4, stockout_penalty: 6, late_penalty: 1, holding_cost: 0.05,
     waste_penalty: 2, procurement_cost: 7, shelf_life: 5, demand: 2.5, grace: [0, 1], depot_stock: 1}
  rice_bag_5kg:
    {value: 7.5, value_spread: 0.2, book_price: 5, stockout_penalty: 8, late_penalty: 1.5, holding_cost: 0.05,
     procurement_cost: 8, demand: 2.5, due_within: [0, 1], grace: [0, 1], depot_stock: 8}
  insulin_pack:
    {value: 12, value_spread: 0.2, book_price: 10, stockout_penalty: 22, late_penalty: 4, holding_cost: 0.1,
     procurement_cost: 16, demand: 1.5, grace: [0, 1], depot_stock: 6}
  usb_c_charger:
    {value: 13, value_spread: 0.3, book_price: 8, stockout_penalty: 10, late_penalty: 2.5, holding_cost: 0.1,
     procurement_cost: 12, demand: 1.5, batch: 3, due_within: [0, 1], grace: [0, 1], depot_stock: 6}

warehouses:
  warehouse_0: {size: 1.2, drivers: 6}
  warehouse_1: {size: 1, drivers: 5}
  warehouse_2: {size: 1, drivers: 5}
  warehouse_3: {size: 0.8, drivers: 4}
  warehouse_4: {size: 1.2, drivers: 6}
  warehouse_5: {size: 1, drivers: 5}
  warehouse_6: {size: 0.8, drivers: 4}

roads:
  - {between: [central_depot, warehouse_0], km: 30}
  - {between: [central_depot, warehouse_4], km: 35}
  - {between: [warehouse_0, warehouse_1], km: 20}
  - {between: [warehouse_1, warehouse_2], km: 25}
  - {between: [warehouse_2, warehouse_3], km: 20}
  - {between: [warehouse_3, warehouse_4], km: 25}
  - {between: [warehouse_4, warehouse_5], km: 20}
  - {between: [warehouse_5, warehouse_6], km: 25}
  - {between: [warehouse_6, warehouse_0], km: 20}
  - {between: [warehouse_0, warehouse_2], km: 30}
  - {between: [warehouse_2, warehouse_4], km: 30}
  - {between: [warehouse_4, warehouse_6], km: 30}
  - {between: [warehouse_1, warehouse_5], km: 40}
  - {between: [warehouse_0, warehouse_3], km: 40}

# Loyal or not, the cheaper of its kind or the dearer, honest or not: one for each combination, and two to turn into.
personalities:
  friend:
    {greed: [2, 3.4], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.9, 0.97], sulk: [5, 9]}, inflation: [0, 0.4]}
  beggar:
    {greed: [2, 3.4], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.9, 0.97], sulk: [5, 9]},
     cry_wolf: {step: [0.25, 0.4], most: [2, 3]}}
  patrician:
    {greed: [4.6, 6.8], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.9, 0.97], sulk: [5, 9]}, inflation: [0, 0.4]}
  braggart:
    {greed: [4.6, 6.8], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.9, 0.97], sulk: [5, 9]}, inflation: [1.5, 2.5]}
  turncoat:
    {greed: [0.25, 0.9], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     ratchet: [1, 2], inflation: [0, 0.4], joins: when_needy, turn: {into: profiteer, at: [0.3, 0.6]}}
  haggler:
    {greed: [0.25, 0.9], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     joins: when_safe, bluff: {markup: [5, 10], concession: [0.3, 0.5], nerve: [0.05, 0.15]},
     cry_wolf: {step: [0.25, 0.4], most: [2, 3]}}
  shark:
    {greed: [2.5, 4], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     ratchet: [0.5, 1], inflation: [0, 0.4], joins: when_needy, leaves: when_net_giver}
  convert:
    {greed: [2.5, 4], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     inflation: [1.5, 2.5], joins: when_safe, turn: {into: penitent, at: [0.3, 0.6]}}
  profiteer:
    {greed: [2.5, 4], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     ratchet: [0.5, 1], inflation: [1.5, 2.5], joins: when_needy, leaves: when_net_giver}
  penitent:
    {greed: [0.25, 0.9], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     ratchet: [1, 2]}
mix: {friend: 1, beggar: 1, patrician: 1, braggart: 1, turncoat: 1, haggler: 1, shark: 1, convert: 1}

supply: {share_of_demand: 0.92, starting_rounds: 2}
transport: {deals_per_round: 4, transfer_capacity: 24}
depot: {trucks: 2}
budget: {starting: 35, income: 11}
shocks:
  surge: {chance: 0.08, rounds: [4, 7], factor: [2.0, 2.8]}
  slump: {chance: 0.14, rounds: [5, 9], factor: [0.0, 0.3]}
  outage: {chance: 0.015, rounds: [2, 4]}
  driver_shortage: {chance: 0.02, rounds: [3, 6], factor: [0.2, 0.4]}
bargaining:
  {fair_share: 1, lowball_share: 0.2, list_price: 0.5, ask_margin: [0, 3], counter_chance: 0.3,
   counter_margin: [0.1, 3], panic_share: 0.3, fleeting_prices: true}
relationships:
  {trust_discount: 0.1, fade: 0.02, fair_deal_gain: 0.25, answered_request_gain: 0.01, lowball_loss: 0.2,
   ignored_request_loss: 0, drained_loss: 0.1, goodwill_discount: 0.9, starting_goodwill: 0, help_gain: 1}
coalitions: {discount: 0.2, honesty: 0.3}
