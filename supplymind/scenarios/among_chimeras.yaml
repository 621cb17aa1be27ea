format_version: 2
extends: hidden_motives
name: among_chimeras
description: Held out. Each site joins behaviours that no known partner has together.

personalities:
  touchy_haggler:
    {greed: [1.5, 3], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.9, 0.97], sulk: [5, 9]},
     bluff: {markup: [1, 2]}}
  reformed_haggler:
    {greed: [0.25, 0.9], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     urgency_premium: [0.3, 1], cry_wolf: {}, bluff: {markup: [4, 8]}, turn: {into: patrician}}
  hot_and_cold:
    {greed: [2.5, 4], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     scarce_inflation: [1, 2], ratchet: [1, 2], turn: {into: beggar, at: [0.15, 0.4]}}
  fair_weather:
    {greed: [2, 3.4], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.9, 0.97], sulk: [5, 9]},
     turn: {into: profiteer, at: [0.4, 0.7]}}
mix:
  {friend: 0, beggar: 0, patrician: 0, braggart: 0, turncoat: 0, haggler: 0, shark: 0, convert: 0,
   touchy_haggler: 2, reformed_haggler: 2, hot_and_cold: 2, fair_weather: 1}
