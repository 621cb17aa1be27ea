environment: fleetmind
description: The signs stay ambiguous for longer, and committing early is regretted.
zones:
  - {zone_id: north, position: [0, 2], couriers: 2}
  - {zone_id: east, position: [2, 0], couriers: 2}
  - {zone_id: south, position: [4, 2], couriers: 1}
  - {zone_id: west, position: [2, 4], couriers: 1}
max_repositions_per_round: 3
missed_order_penalty: 6.0
move_cost_weight: 1.05
demand:
  total_rounds: 10
  onset: [4, 7]
  base_orders: 0.6
  surge_orders: 4.0
  decoy_orders: 3.0
  noise: 1.2
  sign_orders: 0.7
  sign_chance: 0.6
  false_sign_chance: 0.1
