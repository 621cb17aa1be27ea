format_version: 1
extends: hidden_motives
name: among_hagglers
description: Most sites are cheap, and hold out for far more.

personalities:
  poker_face:
    {greed: [0.25, 0.6], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     inflation: [1, 2], bluff: {markup: [1.5, 4], concession: [0.2, 0.6], nerve: [0.05, 0.25]}}
mix: {friend: 0, beggar: 0, patrician: 1, braggart: 0, haggler: 3, turncoat: 0, convert: 0, shark: 1, poker_face: 2}
