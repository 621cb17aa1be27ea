format_version: 1
extends: hidden_motives
name: among_chimeras
description: Held out. Each site joins behaviours that no known partner has together.

personalities:
  touchy_haggler:
    {greed: [0.5, 0.9], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.8, 0.9], sulk: [5, 9]},
     bluff: {markup: [1, 2]}}
  lying_haggler:
    {greed: [0.15, 0.4], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     urgency_premium: [0.3, 1], cry_wolf: {}, bluff: {markup: [2, 4]}, turn: {into: patrician}}
  hot_and_cold:
    {greed: [1.8, 3], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     scarce_inflation: [1, 2], ratchet: [1, 2], turn: {into: beggar, at: [0.15, 0.4]}}
  fair_weather:
    {greed: [0.6, 0.9], dig_premium: [0.1, 0.4], offer_share: [0.1, 0.3], safety_rounds: [0.2, 0.8],
     starting_trust: [0, 0.1], reciprocate: {generosity: [0.8, 0.9], sulk: [5, 9]},
     turn: {into: shark, at: [0.4, 0.7]}}
mix: {friend: 0, beggar: 0, patrician: 0, braggart: 0, haggler: 0, turncoat: 0, convert: 0, shark: 0, touchy_haggler: 2, lying_haggler: 2, hot_and_cold: 2, fair_weather: 1}
