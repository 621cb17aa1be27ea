format_version: 1
extends: hidden_motives
name: among_loyalists
description: Most sites repay fair treatment, and sulk after a lowball.

mix: {friend: 1, beggar: 1, patrician: 2, braggart: 2, haggler: 0, turncoat: 0, convert: 0, shark: 1}
