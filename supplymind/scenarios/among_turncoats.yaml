format_version: 2
extends: hidden_motives
name: among_turncoats
description: Most sites change their character in mid-episode.

mix:
  {friend: 0, beggar: 0, patrician: 1, braggart: 0, turncoat: 3, haggler: 0, shark: 0, convert: 3}
