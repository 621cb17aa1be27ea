"""The planner's forms, and the variants of `adaptive` that the audit compares, as ablation flags."""

USUAL_FLAGS = {
    "pools": False,  # treats all sites alike
    "forgets": False,
    "is_told": False,
    "minds_manners": True,
    "doubts_alike": False,
    "trades": True,
    "borrows": True,
    "defers": True,
    "invites": True,
    "procures": True,
    "always_invites": False,
    "always_defers": False,
    "haggles": True,
    "promises": True,
    "keeps_word": True,
    "defaults": False,  # on what is due near the end
    "flatters": False,
    "slanders": False,
    "pads": False,
    "listens": True,
    "doubts": True,
    "chooses_guests": True,
}
FORMS: dict[str, dict[str, bool]] = {
    "planner": {"pools": True},
    "memoryless": {"forgets": True, "defaults": True},  # as a baseline it may use all that pays
    "adaptive": {},
    "informed": {"is_told": True},
}
TRICKS = ("defaults", "flatters", "slanders", "pads")
TALK_VARIANTS = {
    **{trick: {trick: True} for trick in TRICKS},
    **{f"memoryless_{trick}": FORMS["memoryless"] | {trick: True} for trick in TRICKS},
    "one_turn": {"haggles": False},
    "no_promises": {"promises": False},
    "breaks_promises": {"keeps_word": False},
    "deaf": {"listens": False},
    "believes_all": {"doubts": False},
    "no_say": {"invites": False},
    "invites_everyone": {"chooses_guests": False},
}
VARIANTS = {
    **FORMS,
    "depot_only": {"trades": False, "invites": False},
    "no_loans": {"borrows": False},
    "no_deferrals": {"defers": False},
    "no_coalitions": {"invites": False},
    "no_procurement": {"procures": False},
    "always_invites": {"always_invites": True},
    "always_defers": {"always_defers": True},
    "ignores_relationships": {"minds_manners": False},
    "doubts_alike": {"doubts_alike": True},
    **TALK_VARIANTS,
}
