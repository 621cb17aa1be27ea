format_version: 2
extends: hidden_motives
name: among_baiters
description: Held out. Most sites are cheap until they are relied on.

personalities:
  baiter:
    {greed: [0.25, 0.9], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     turn: {into: profiteer, at: 1, after_units: [12, 30]}}
  false_friend:
    {greed: [2, 3.4], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.9, 0.97], sulk: [5, 9]},
     turn: {into: haggler, at: 1, after_units: [12, 30]}}
mix:
  {friend: 0, beggar: 0, patrician: 1, braggart: 1, turncoat: 0, haggler: 0, shark: 0, convert: 1,
   baiter: 3, false_friend: 1}
