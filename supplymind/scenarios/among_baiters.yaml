format_version: 1
extends: hidden_motives
name: among_baiters
description: Held out. Most sites are cheap until they are relied on.

personalities:
  baiter:
    {greed: [0.15, 0.35], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     turn: {into: shark, at: 1, after_units: [12, 30]}}
  false_friend:
    {greed: [0.6, 0.9], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.8, 0.9], sulk: [5, 9]},
     turn: {into: haggler, at: 1, after_units: [12, 30]}}
mix: {friend: 0, beggar: 0, patrician: 1, braggart: 1, haggler: 0, turncoat: 0, convert: 1, shark: 0, baiter: 3, false_friend: 1}
