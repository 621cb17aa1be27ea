# What `search` expects of held-out partners: those of hidden_motives, or anyone within wide ranges.
# It has none of the behaviours that only they show, and nothing here was fitted to them.
format_version: 3
extends: hidden_motives
name: strangers

personalities:
  cheap_stranger:
    {greed: [0.2, 1.5], keep: [0, 1], dig_premium: [0, 0.8], urgency_premium: [0, 0.6], ratchet: [0, 2],
     inflation: [0, 3], safety_rounds: [0.2, 1.5], starting_trust: [0, 0.6], offer_share: 0.2}
  dear_stranger:
    {greed: [1.2, 7], keep: [0, 1], dig_premium: [0, 0.8], urgency_premium: [0, 0.6], ratchet: [0, 2],
     inflation: [0, 3], safety_rounds: [0.2, 1.5], starting_trust: [0, 0.6], offer_share: 0.2, joins: when_needy}
  loyal_stranger:
    {greed: [0.5, 7], dig_premium: [0, 0.8], inflation: [0, 3], safety_rounds: [0.2, 1.5], starting_trust: [0, 0.6],
     offer_share: 0.2, reciprocate: {generosity: [0.4, 0.97], sulk: [0, 12]}}
  bluffing_stranger:
    {greed: [0.2, 3], dig_premium: [0, 0.8], inflation: [0, 3], safety_rounds: [0.2, 1.5], offer_share: 0.2,
     joins: when_safe, bluff: {markup: [1, 10], concession: [0.1, 0.6], nerve: [0, 0.3]}}
mix: {cheap_stranger: 3, dear_stranger: 3, loyal_stranger: 2, bluffing_stranger: 2}
