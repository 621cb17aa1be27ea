"""Takes the README's picture of a report, in Chromium: python docs/images/report.py"""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

import supplymind
from supplymind import analysis

TASK, POLICY, SEED = "crisis_coalition", "adaptive", 0
PICTURE = Path(__file__).with_suffix(".png")


def fullest_round(trace: supplymind.Trace) -> int:
    """The one that shows the most: deals within a coalition, other deals, and refusals."""
    asked = analysis.proposals(trace).query("kind in ('transfer', 'loan', 'offer_match')")
    sights = asked.assign(allied=asked["coalition"].notna(), refused=asked["status"] == "rejected")
    by_round = sights.groupby("round")
    return int((by_round.size() + 2 * by_round[["allied", "refused"]].any().sum(axis=1)).idxmax())


def main() -> None:
    episode = supplymind.Episode(TASK, SEED, trace=True).play(POLICY)
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.set_content(episode.trace.report().html)
        page.fill("#round", str(fullest_round(episode.trace)))
        page.check("#reveal")
        page.screenshot(path=PICTURE, full_page=True)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
