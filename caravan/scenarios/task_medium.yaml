environment: caravan
title: Balanced layout
difficulty: medium
description: Place five items and balance their weight.
items: [bed_main, kitchen_unit, dining_table, bathroom, fridge]
max_steps: 30
scoring:
  weights: {feasibility: 0.40, weight_balance: 0.30, space_utilisation: 0.30}
  gate: {below: 0.5, factor: 0.4}
