environment: fleetmind
description: Six couriers. Today's demand misleads, and greed leaves value behind.
zones:
  - {zone_id: north, position: [0, 2], couriers: 2}
  - {zone_id: east, position: [2, 0], couriers: 2}
  - {zone_id: south, position: [4, 2], couriers: 1}
  - {zone_id: west, position: [2, 4], couriers: 1}
max_repositions_per_round: 2
missed_order_penalty: 5.5
move_cost_weight: 1.1
demand:
  total_rounds: 8
  onset: [3, 5]
  base_orders: 0.5
  surge_orders: 4.5
  decoy_orders: 3.0
  noise: 0.8
  sign_orders: 1.1
  sign_chance: 0.75
  false_sign_chance: 0.05
