environment: fleetmind
description: Forty couriers in three districts of four zones, with a new wave in each every eight rounds.
zones:
  - {zone_id: old_town, position: [0, 1], couriers: 4}
  - {zone_id: cathedral, position: [0, 3], couriers: 3}
  - {zone_id: market, position: [2, 0], couriers: 3}
  - {zone_id: station, position: [2, 2], couriers: 3}
  - {zone_id: campus, position: [0, 6], couriers: 4}
  - {zone_id: heights, position: [1, 8], couriers: 3}
  - {zone_id: hospital, position: [2, 5], couriers: 3}
  - {zone_id: stadium, position: [3, 7], couriers: 3}
  - {zone_id: riverside, position: [4, 3], couriers: 4}
  - {zone_id: mills, position: [5, 1], couriers: 3}
  - {zone_id: harbour, position: [6, 4], couriers: 4}
  - {zone_id: airport, position: [5, 6], couriers: 3}
max_repositions_per_round: 8
missed_order_penalty: 6.0
move_cost_weight: 1.0
demand:
  total_rounds: 24
  wave_rounds: 8
  onset: [2, 5]
  base_orders: 1.5
  surge_orders: 8.0
  decoy_orders: 5.0
  noise: 2.5
  sign_orders: 1.2
  sign_chance: 0.6
  false_sign_chance: 0.1
