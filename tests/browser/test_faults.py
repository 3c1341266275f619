from playwright.sync_api import expect

from bench.harness import columns_drawn, serving, wait_for_columns


def test_a_browser_without_webassembly_still_shows_the_text_and_says_why(page, server):
    page.add_init_script("delete globalThis.WebAssembly")
    page.goto(server.url)
    expect(page.get_by_role("alert")).to_contain_text("needs WebAssembly")
    expect(page.locator("#checks")).to_contain_text("Never blame the customer.")


def test_a_wrong_download_and_a_crashed_worker_can_each_be_retried(context):
    page = context.new_page()  # This one is meant to throw.
    with serving() as server:
        name = next(name for name in server.site if "/numpy-" in name)
        wheel, server.site[name] = server.site[name], b"<h1>Blocked by the school's filter</h1>"
        page.goto(server.url + "#steps=2000")  # So that it is still running when it crashes.
        expect(page.get_by_role("alert")).to_contain_text(".whl: it is not the right file")
        server.site[name] = wheel
        page.get_by_role("button", name="Try again").click()
        wait_for_columns(page, 3)

        page.get_by_test_id("grade-input").fill("Still here.")
        trainer = next(worker for worker in page.workers if worker.evaluate("!!self.heap"))
        trainer.evaluate("setTimeout(() => { throw new Error('out of luck') })")
        expect(page.get_by_role("alert")).to_contain_text("Python crashed")
        stopped_at = columns_drawn(page)
        page.get_by_role("button", name="Try again").click()
        wait_for_columns(page, stopped_at + 3)
        expect(page.get_by_role("alert")).to_be_hidden()
        expect(page.get_by_test_id("grade-input")).to_have_value("Still here.")


def test_a_browser_that_cannot_run_the_kernels_trains_and_says_why_it_is_slower(page, server):
    # To such a browser, a module with SIMD instructions is simply not valid.
    page.on("worker", lambda worker: worker.evaluate("WebAssembly.validate = () => false"))
    page.goto(server.url)
    wait_for_columns(page, 2)
    expect(page.locator("#speed-note")).to_contain_text("lacks WebAssembly SIMD")
