environment: toy
description: The demand is always 4.
fixed: true
