environment: caravan
title: Full layout
difficulty: hard
description: Place nine items, judged on all six metrics.
items: [bed_main, kitchen_unit, dining_table, storage_a, storage_b, bathroom, sofa, wardrobe, fridge]
max_steps: 60
scoring:
  weights:
    feasibility: 0.22
    weight_balance: 0.18
    space_utilisation: 0.18
    zone_coherence: 0.16
    aisle_score: 0.12
    accessibility: 0.14
  gate: {below: 0.3, factor: 0.25}
