"""The real site, on hosts that were not set up for it."""

import pytest
from playwright.sync_api import expect

from bench.harness import site, wait_for_columns
from bench.visit import RELEASE, site_of
from policylab.web.site.build import write_site
from tests.browser.hosts import NGINX, plain_host, stand_in, stock_nginx


def test_it_trains_on_stock_nginx_with_no_service_worker_to_help(page, tmp_path):
    if not NGINX:
        pytest.skip("nginx is missing. On Debian: apt install nginx")
    write_site(site(), tmp_path / "www" / "class")
    page.add_init_script("delete Navigator.prototype.serviceWorker")
    with stock_nginx(tmp_path) as url:
        page.goto(url + "class/#steps=2")
        wait_for_columns(page, 2)


def test_a_page_left_open_during_a_rebuild_says_that_the_site_was_updated(page, tmp_path):
    with plain_host(tmp_path) as host:
        host.strips_html = True
        host.publish(site())
        page.goto(host.url + "index.html#steps=2")
        wait_for_columns(page, 2)
        host.faults = {"kit.zip": "filtered"}
        page.get_by_test_id("kit-download").dispatch_event("click")
        expect(page.locator("#kit-status")).to_contain_text("Check the connection")
        host.faults = {}
        host.publish(stand_in(2))
        page.get_by_test_id("kit-download").dispatch_event("click")
        expect(page.locator("#kit-status")).to_contain_text("This site has been updated")


@pytest.mark.slow
def test_this_build_takes_over_from_the_releases_service_worker(page, tmp_path):
    with plain_host(tmp_path) as host:
        host.publish(site_of(RELEASE))
        page.goto(host.url + "#steps=2")
        wait_for_columns(page, 2)
        host.publish(site())
        page.reload()
        wait_for_columns(page, 2)
        for _ in range(100):
            page.wait_for_timeout(200)
            if page.evaluate("async () => (await caches.match('index.html'))?.url === ''"):
                break
        assert len(page.evaluate("caches.keys()")) == 1
        host.faults = {"/": "unreachable"}
        page.reload()
        wait_for_columns(page, 2)
        assert page.locator("meta[name=policylab-build]").count() == 1
