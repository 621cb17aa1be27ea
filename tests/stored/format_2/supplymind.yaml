format_version: 2
extends: scarcity_negotiation
name: schemers
rounds: 4
switches: {turns: true, messages: true, promises: true, pools: true}
personalities:
  schemer:
    greed: [0.2, 0.4]
    bluff: {markup: [2, 3]}
    cry_wolf: {}
    turn: {into: selfish, at: 0.5}
    manner: {candour: 0, patience: [1, 2]}
warehouses:
  warehouse_0: {personality: schemer}
bargaining: {list_price: 0.5, fleeting_prices: true}
turns: {most: 2, cost: 1.5}
messages: {longest: 100}
promises: {longest: 2}
pools: {load: 3}
