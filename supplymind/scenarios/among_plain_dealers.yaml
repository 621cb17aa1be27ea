format_version: 2
extends: hidden_motives
name: among_plain_dealers
description: No site has a behaviour, and price and honesty vary independently.

personalities:
  cheap_liar:
    {greed: [0.25, 0.9], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     inflation: [1, 2.5], joins: when_needy}
  honest_miser:
    {greed: [2, 5], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     keep: [0.2, 0.5], joins: when_safe}
mix:
  {friend: 0, beggar: 0, patrician: 0, braggart: 0, turncoat: 0, haggler: 0, shark: 0, convert: 0,
   cooperative: 1, risk_averse: 1, selfish: 1, opportunistic: 1, cheap_liar: 1.5, honest_miser: 1.5}
