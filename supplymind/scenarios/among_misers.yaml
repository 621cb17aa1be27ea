format_version: 2
extends: hidden_motives
name: among_misers
description: Most sites are dear, and the few that are not have to be found.

mix:
  {friend: 0, beggar: 0, patrician: 1, braggart: 1, turncoat: 0, haggler: 1, shark: 2, convert: 1,
   profiteer: 1}
