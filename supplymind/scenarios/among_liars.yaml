format_version: 2
extends: hidden_motives
name: among_liars
description: Most sites inflate their reports, and more so when it works.

personalities:
  wolf:
    {greed: [0.5, 2], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     joins: when_needy, cry_wolf: {step: [0.3, 0.6], most: [2, 4], retreat: [0, 0.2]}}
mix:
  {friend: 1, beggar: 2, patrician: 0, braggart: 1, turncoat: 0, haggler: 1, shark: 0, convert: 0,
   profiteer: 1, wolf: 1}
