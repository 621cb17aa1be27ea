environment: caravan
title: Buyer's brief
difficulty: expert
description: Furnish a full floor for a drawn buyer, so that every item can be walked to and the caravan tows well.
items:
  - bed_main
  - bed_bunk
  - {id: bed_single, item_type: bed, width: 9, height: 4, weight_kg: 26, zone_preference: rear, accessibility_priority: 1, mark: BS}
  - bathroom
  - kitchen_unit
  - fridge
  - dining_table
  - sofa
  - {id: desk, item_type: desk, width: 5, height: 3, weight_kg: 16, zone_preference: front, mark: DK}
  - {id: armchair, item_type: seat, width: 4, height: 4, weight_kg: 17, zone_preference: front, mark: AC}
  - {id: bench, item_type: seat, width: 5, height: 2, weight_kg: 12, zone_preference: front, mark: BE}
  - {id: pantry, item_type: kitchen, width: 3, height: 5, weight_kg: 28, zone_preference: front, mark: PA}
  - {id: water_tank, item_type: utility, width: 3, height: 5, weight_kg: 80, accessibility_priority: 3, mark: WT}
  - {id: battery_box, item_type: utility, width: 2, height: 4, weight_kg: 45, accessibility_priority: 3, mark: BX}
  - {id: heater, item_type: utility, width: 2, height: 3, weight_kg: 14, mark: HT}
  - {id: bike_locker, item_type: storage, width: 4, height: 6, weight_kg: 38, accessibility_priority: 3, mark: BL}
  - wardrobe
  - storage_a
  - storage_b
briefs:
  solo:
    items: [bed_single, bathroom, kitchen_unit, fridge, desk, water_tank, bike_locker]
    extras: [dining_table, sofa, armchair, pantry, battery_box, heater, wardrobe, storage_a, storage_b]
    most_luggage_kg: 4
  couple:
    items: [bed_main, bathroom, kitchen_unit, fridge, dining_table, sofa, water_tank]
    extras: [desk, armchair, bench, pantry, battery_box, heater, bike_locker, wardrobe, storage_a]
    most_luggage_kg: 7
  family:
    items: [bed_main, bed_bunk, bathroom, kitchen_unit, fridge, dining_table, bench, water_tank]
    extras: [sofa, pantry, battery_box, heater, bike_locker, wardrobe, storage_a, storage_b]
    most_luggage_kg: 10
chassis:
  path_width: 3
  arch_depth: 1
  arch_length: 4
  towing_window: [0.5, 1.0]
  towing_tolerance: 0.5
max_steps: 60
scoring:
  weights: {feasibility: 0.10, reachability: 0.55, towing_balance: 0.25, zone_coherence: 0.10}
  gate: {below: 1.0, factor: 0.25}
