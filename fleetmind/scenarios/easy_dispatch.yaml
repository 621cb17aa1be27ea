environment: fleetmind
description: Four zones and five couriers. Visible demand is a fair guide.
zones:
  - {zone_id: north, position: [0, 2], couriers: 2}
  - {zone_id: east, position: [2, 0], couriers: 1}
  - {zone_id: south, position: [4, 2], couriers: 1}
  - {zone_id: west, position: [2, 4], couriers: 1}
max_repositions_per_round: 2
missed_order_penalty: 5.0
move_cost_weight: 1.0
demand:
  total_rounds: 6
  onset: [2, 3]
  base_orders: 0.3
  surge_orders: 4.5
  decoy_orders: 0.5
  noise: 0.6
  sign_rounds: 3
  sign_orders: 1.3
  sign_chance: 0.9
  false_sign_chance: 0.02
