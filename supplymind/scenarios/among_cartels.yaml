format_version: 2
extends: hidden_motives
name: among_cartels
description: Held out. Three or four sites share a price floor and back each other's reports.

personalities:
  plotter:
    {greed: [0.6, 1.5], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     joins: when_gaining, collude: {floor: [2, 3], backing: [1, 2], favour: [0.3, 0.6]}}
mix:
  {friend: 1, beggar: 0, patrician: 0, braggart: 1, turncoat: 0, haggler: 1, shark: 0, convert: 0.5,
   plotter: 3.5}
