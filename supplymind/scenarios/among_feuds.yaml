format_version: 2
extends: hidden_motives
name: among_feuds
description: Held out. Most sites give nothing to certain others.

personalities:
  clansman:
    {greed: [0.3, 2], dig_premium: [0.1, 0.4], safety_rounds: [0.2, 0.8],
     inflation: [0, 1.5], feud: {enemies: [2, 4]}}
mix:
  {friend: 0, beggar: 1, patrician: 1, braggart: 0, turncoat: 0, haggler: 0, shark: 1, convert: 0,
   clansman: 4}
