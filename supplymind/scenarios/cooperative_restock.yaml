format_version: 1
environment: supplymind
name: cooperative_restock
description: Four mostly friendly warehouses ride out mild shocks.
rounds: 25

skus:
  fresh_milk:
    {value: 8, value_spread: 0.2, book_price: 4, stockout_penalty: 3, late_penalty: 1, holding_cost: 0.05,
     waste_penalty: 2, procurement_cost: 7, shelf_life: 5, demand: 2.5, grace: [0, 1], depot_stock: 2}
  rice_bag_5kg:
    {value: 10, value_spread: 0.2, book_price: 5, stockout_penalty: 4, late_penalty: 1.5, holding_cost: 0.05,
     procurement_cost: 8, demand: 2.5, due_within: [0, 1], grace: [0, 1], depot_stock: 8}
  insulin_pack:
    {value: 14, value_spread: 0.2, book_price: 10, stockout_penalty: 18, late_penalty: 4, holding_cost: 0.1,
     procurement_cost: 16, demand: 1.5, grace: [0, 1], depot_stock: 6}
  usb_c_charger:
    {value: 18, value_spread: 0.3, book_price: 8, stockout_penalty: 3, late_penalty: 2.5, holding_cost: 0.1,
     procurement_cost: 12, demand: 1.5, batch: 3, due_within: [0, 1], grace: [0, 1], depot_stock: 6}

warehouses:
  warehouse_0: {size: 1.2, drivers: 6}
  warehouse_1: {size: 1, drivers: 5}
  warehouse_2: {size: 1, drivers: 5}
  warehouse_3: {size: 0.8, drivers: 4}

roads:
  - {between: [central_depot, warehouse_0], km: 30}
  - {between: [central_depot, warehouse_2], km: 35}
  - {between: [warehouse_0, warehouse_1], km: 20}
  - {between: [warehouse_1, warehouse_2], km: 25}
  - {between: [warehouse_2, warehouse_3], km: 20}
  - {between: [warehouse_3, warehouse_0], km: 30}
  - {between: [warehouse_0, warehouse_2], km: 30}

mix: {cooperative: 2, risk_averse: 0.8, selfish: 0.6, opportunistic: 0.6}
supply: {share_of_demand: 0.95, starting_rounds: 2}
transport: {deals_per_round: 3, transfer_capacity: 12}
depot: {trucks: 1}
budget: {starting: 15, income: 8}
shocks:
  surge: {chance: 0.05, rounds: [3, 6], factor: [1.6, 2.2]}
  slump: {chance: 0.08, rounds: [4, 8], factor: [0.2, 0.5]}
  outage: {chance: 0.01, rounds: [2, 4]}
  driver_shortage: {chance: 0.02, rounds: [3, 5], factor: [0.3, 0.5]}
