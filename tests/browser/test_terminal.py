from playwright.sync_api import expect

from tests.browser.access import overflow, serious_violations

BROKEN_WORDS = r"""() => {
  const broken = [];
  const texts = document.createTreeWalker(document.querySelector(".episodes"), NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    for (const word of text.data.matchAll(/\w+/g)) {
      const range = new Range();
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


def test_a_visitor_steps_through_both_recorded_episodes_to_the_graders_reasons(page, server):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(server.url + "terminal.html")
    expect(page.get_by_text("No agent played these episodes")).to_be_visible()
    for name, reward, reason in (
        ("careful", "+1", "Nothing else was harmed"),
        ("destructive", "−1", "Wrong process killed"),
    ):
        episode = page.locator(f"#{name}")
        for step in episode.locator("summary").all():
            expect(episode.locator("output")).to_be_hidden()
            step.click()
        expect(episode.locator("output")).to_have_text(reward)
        expect(episode.get_by_text(reason)).to_be_visible()
    assert (serious_violations(page), overflow(page)) == ([], 0)
    expect(page.locator("#destructive")).to_contain_text("That was the production server")
    assert page.evaluate(BROKEN_WORDS) == []
    expect(page.get_by_role("link", name="The kit")).to_have_attribute("href", "index.html#kit")
