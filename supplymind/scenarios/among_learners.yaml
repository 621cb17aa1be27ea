format_version: 2
extends: hidden_motives
name: among_learners
description: Held out. Most sites try out prices and lies, and keep what pays.

personalities:
  experimenter:
    {greed: [0.6, 2.5], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     learn: {spell: [3, 6], price_step: [0.6, 1.2], lie: [1, 2.5]}}
mix:
  {friend: 1, beggar: 0, patrician: 0, braggart: 1, turncoat: 0, haggler: 0, shark: 0, convert: 0,
   experimenter: 5}
