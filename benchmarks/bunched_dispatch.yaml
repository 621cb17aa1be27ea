extends: easy_dispatch
description: Couriers start bunched, as they stand after a model's wrong guess. For training chats.
zones:
  - {zone_id: north, position: [0, 2], couriers: 3}
  - {zone_id: east, position: [2, 0], couriers: 2}
  - {zone_id: south, position: [4, 2], couriers: 0}
  - {zone_id: west, position: [2, 4], couriers: 0}
