format_version: 2
extends: hidden_motives
name: among_hagglers
description: Most sites are cheap, and hold out for far more.

personalities:
  poker_face:
    {greed: [0.6, 1.5], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     bluff: {markup: [2, 6], concession: [0.2, 0.6], nerve: [0.05, 0.25]}}
mix:
  {friend: 0, beggar: 0, patrician: 1, braggart: 0, turncoat: 0, haggler: 3, shark: 1, convert: 0,
   poker_face: 2}
