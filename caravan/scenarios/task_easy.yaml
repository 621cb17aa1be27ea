environment: caravan
title: Basic placement
difficulty: easy
description: Place three items without an overlap.
items: [bed_main, kitchen_unit, storage_a]
max_steps: 20
scoring:
  weights: {feasibility: 1.0}
  completion_bonus: 0.1
  gate: {below: 0, factor: 0}
