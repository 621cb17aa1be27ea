environment: toy
description: Three days of stocking a stall.
