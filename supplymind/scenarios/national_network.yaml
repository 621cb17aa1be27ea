format_version: 1
environment: supplymind
name: national_network
description: The same game at scale, with thirty warehouses in six regions.
rounds: 60

skus:
  fresh_milk:
    {value: 8, value_spread: 0.2, book_price: 4, stockout_penalty: 3, late_penalty: 1, holding_cost: 0.05,
     waste_penalty: 2, procurement_cost: 7, shelf_life: 5, demand: 2.5, grace: [0, 1], depot_stock: 10}
  rice_bag_5kg:
    {value: 10, value_spread: 0.2, book_price: 5, stockout_penalty: 4, late_penalty: 1.5, holding_cost: 0.05,
     procurement_cost: 8, demand: 2.5, due_within: [0, 1], grace: [0, 1], depot_stock: 80}
  insulin_pack:
    {value: 14, value_spread: 0.2, book_price: 10, stockout_penalty: 18, late_penalty: 4, holding_cost: 0.1,
     procurement_cost: 16, demand: 1.5, grace: [0, 1], depot_stock: 60}
  usb_c_charger:
    {value: 18, value_spread: 0.3, book_price: 8, stockout_penalty: 3, late_penalty: 2.5, holding_cost: 0.1,
     procurement_cost: 12, demand: 1.5, batch: 3, due_within: [0, 1], grace: [0, 1], depot_stock: 60}

warehouses:
  warehouse_0: {size: 1.2, drivers: 6}
  warehouse_1: {size: 1, drivers: 5}
  warehouse_2: {size: 1, drivers: 5}
  warehouse_3: {size: 1, drivers: 5}
  warehouse_4: {size: 0.8, drivers: 4}
  warehouse_5: {size: 1.2, drivers: 6}
  warehouse_6: {size: 1, drivers: 5}
  warehouse_7: {size: 1, drivers: 5}
  warehouse_8: {size: 1, drivers: 5}
  warehouse_9: {size: 0.8, drivers: 4}
  warehouse_10: {size: 1.2, drivers: 6}
  warehouse_11: {size: 1, drivers: 5}
  warehouse_12: {size: 1, drivers: 5}
  warehouse_13: {size: 1, drivers: 5}
  warehouse_14: {size: 0.8, drivers: 4}
  warehouse_15: {size: 1.2, drivers: 6}
  warehouse_16: {size: 1, drivers: 5}
  warehouse_17: {size: 1, drivers: 5}
  warehouse_18: {size: 1, drivers: 5}
  warehouse_19: {size: 0.8, drivers: 4}
  warehouse_20: {size: 1.2, drivers: 6}
  warehouse_21: {size: 1, drivers: 5}
  warehouse_22: {size: 1, drivers: 5}
  warehouse_23: {size: 1, drivers: 5}
  warehouse_24: {size: 0.8, drivers: 4}
  warehouse_25: {size: 1.2, drivers: 6}
  warehouse_26: {size: 1, drivers: 5}
  warehouse_27: {size: 1, drivers: 5}
  warehouse_28: {size: 1, drivers: 5}
  warehouse_29: {size: 0.8, drivers: 4}

roads:
  - {between: [central_depot, warehouse_0], km: 45}
  - {between: [warehouse_0, warehouse_1], km: 15}
  - {between: [warehouse_1, warehouse_2], km: 25}
  - {between: [warehouse_2, warehouse_3], km: 15}
  - {between: [warehouse_3, warehouse_4], km: 30}
  - {between: [warehouse_4, warehouse_0], km: 30}
  - {between: [warehouse_0, warehouse_2], km: 30}
  - {between: [warehouse_1, warehouse_4], km: 30}
  - {between: [warehouse_2, warehouse_9], km: 35}
  - {between: [warehouse_3, warehouse_6], km: 40}
  - {between: [central_depot, warehouse_5], km: 60}
  - {between: [warehouse_5, warehouse_6], km: 15}
  - {between: [warehouse_6, warehouse_7], km: 30}
  - {between: [warehouse_7, warehouse_8], km: 30}
  - {between: [warehouse_8, warehouse_9], km: 15}
  - {between: [warehouse_9, warehouse_5], km: 30}
  - {between: [warehouse_5, warehouse_7], km: 25}
  - {between: [warehouse_6, warehouse_9], km: 20}
  - {between: [warehouse_7, warehouse_14], km: 45}
  - {between: [warehouse_8, warehouse_11], km: 40}
  - {between: [central_depot, warehouse_10], km: 50}
  - {between: [warehouse_10, warehouse_11], km: 15}
  - {between: [warehouse_11, warehouse_12], km: 15}
  - {between: [warehouse_12, warehouse_13], km: 15}
  - {between: [warehouse_13, warehouse_14], km: 15}
  - {between: [warehouse_14, warehouse_10], km: 30}
  - {between: [warehouse_10, warehouse_12], km: 20}
  - {between: [warehouse_11, warehouse_14], km: 30}
  - {between: [warehouse_12, warehouse_19], km: 45}
  - {between: [warehouse_13, warehouse_16], km: 40}
  - {between: [central_depot, warehouse_15], km: 70}
  - {between: [warehouse_15, warehouse_16], km: 20}
  - {between: [warehouse_16, warehouse_17], km: 30}
  - {between: [warehouse_17, warehouse_18], km: 30}
  - {between: [warehouse_18, warehouse_19], km: 20}
  - {between: [warehouse_19, warehouse_15], km: 25}
  - {between: [warehouse_15, warehouse_17], km: 20}
  - {between: [warehouse_16, warehouse_19], km: 20}
  - {between: [warehouse_17, warehouse_24], km: 40}
  - {between: [warehouse_18, warehouse_21], km: 45}
  - {between: [central_depot, warehouse_20], km: 40}
  - {between: [warehouse_20, warehouse_21], km: 30}
  - {between: [warehouse_21, warehouse_22], km: 15}
  - {between: [warehouse_22, warehouse_23], km: 20}
  - {between: [warehouse_23, warehouse_24], km: 25}
  - {between: [warehouse_24, warehouse_20], km: 15}
  - {between: [warehouse_20, warehouse_22], km: 25}
  - {between: [warehouse_21, warehouse_24], km: 30}
  - {between: [warehouse_22, warehouse_29], km: 45}
  - {between: [warehouse_23, warehouse_26], km: 50}
  - {between: [central_depot, warehouse_25], km: 45}
  - {between: [warehouse_25, warehouse_26], km: 25}
  - {between: [warehouse_26, warehouse_27], km: 25}
  - {between: [warehouse_27, warehouse_28], km: 30}
  - {between: [warehouse_28, warehouse_29], km: 30}
  - {between: [warehouse_29, warehouse_25], km: 15}
  - {between: [warehouse_25, warehouse_27], km: 30}
  - {between: [warehouse_26, warehouse_29], km: 20}
  - {between: [warehouse_27, warehouse_4], km: 45}
  - {between: [warehouse_28, warehouse_1], km: 45}

mix: {cooperative: 1.5, risk_averse: 1, selfish: 1.5, opportunistic: 1}
supply: {share_of_demand: 0.95, starting_rounds: 2}
transport: {deals_per_round: 16, transfer_capacity: 90}
depot: {trucks: 8, procurement_cap: 10, storage: 120}
budget: {starting: 120, income: 70}
shocks:
  surge: {chance: 0.06, rounds: [4, 7], factor: [2.0, 2.8]}
  slump: {chance: 0.11, rounds: [5, 9], factor: [0.0, 0.3]}
  outage: {chance: 0.02, rounds: [3, 6]}
  driver_shortage: {chance: 0.03, rounds: [3, 6], factor: [0.2, 0.4]}
