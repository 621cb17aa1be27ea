"""Each seat's array views, for a world with talks or without."""

from supplymind.compiled.choosing import by_block
from supplymind.game.talks.state import TalkBoard
from supplymind.game.views import array_partners, array_proposal, array_talk_levers, array_talks, arrays

orchestrator_features = by_block(TalkBoard, array_talks.orchestrator_features, arrays.orchestrator_features)
depot_features = by_block(TalkBoard, array_talks.depot_features, arrays.depot_features)
warehouse_features = by_block(TalkBoard, array_talks.warehouse_features, arrays.warehouse_features)
state_features = by_block(TalkBoard, array_talks.state_features, arrays.state_features)

proposal_size = by_block(TalkBoard, array_talk_levers.proposal_size, array_proposal.proposal_size)
depot_action_size = by_block(TalkBoard, array_talk_levers.depot_action_size, array_partners.depot_action_size)
warehouse_action_size = by_block(
    TalkBoard, array_talk_levers.warehouse_action_size, array_partners.warehouse_action_size
)

decode_proposal = by_block(TalkBoard, array_talk_levers.decode_proposal, array_proposal.decode_proposal)
decode_depot = by_block(TalkBoard, array_talk_levers.decode_depot, array_partners.decode_depot)
decode_warehouse = by_block(TalkBoard, array_talk_levers.decode_warehouse, array_partners.decode_warehouse)
