format_version: 1
extends: scarcity_negotiation
rounds: 4
budget: {income: 30}
mix: {selfish: null}
