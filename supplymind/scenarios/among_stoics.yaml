format_version: 2
extends: hidden_motives
name: among_stoics
description: Held out. Most sites report less than they need.

personalities:
  stoic:
    {greed: [0.4, 3], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     understate: {share: [0.3, 0.6]}}
  martyr:
    {greed: [2.5, 6], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.9, 0.97], sulk: [5, 9]},
     understate: {share: [0.3, 0.6]}}
mix:
  {friend: 0, beggar: 1, patrician: 0, braggart: 0, turncoat: 0, haggler: 0, shark: 1, convert: 0,
   stoic: 3, martyr: 2}
