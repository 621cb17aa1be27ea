"""The game and nothing else: its scenario, cases, rules, views and anchors."""
