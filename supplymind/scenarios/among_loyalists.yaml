format_version: 2
extends: hidden_motives
name: among_loyalists
description: Most sites repay fair treatment, and sulk after a lowball.

mix:
  {friend: 1, beggar: 1, patrician: 2, braggart: 2, turncoat: 0, haggler: 0, shark: 1, convert: 0}
