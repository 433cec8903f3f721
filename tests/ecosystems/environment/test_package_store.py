from forge_tui.ecosystems.environment.package_store import link_packages


def test_checkouts_share_files_with_each_other_and_never_with_the_user(repo, tmp_path):
    repo.write({"node_modules/a/index.js": "one", "node_modules/.prisma/client.js": "", "node_modules/.cache/x": ""})
    theirs = repo.root / "node_modules/a/index.js"

    client = ".pnpm/client@1/node_modules/.prisma/client.js"
    (repo.root / "node_modules" / client).parent.mkdir(parents=True)
    (repo.root / "node_modules" / client).touch()

    def provided(name):
        link_packages(tmp_path / "store", repo.root, tmp_path / name, "node_modules")
        return tmp_path / name / "node_modules"

    first, second = provided("first"), provided("second")
    assert (first / "a/index.js").samefile(second / "a/index.js")
    assert not (first / ".prisma/client.js").samefile(second / ".prisma/client.js")
    assert not (first / client).samefile(second / client)
    assert not (first / ".cache").exists()

    (first / "a/index.js").write_text("spoiled")
    assert theirs.read_text() == (provided("third") / "a/index.js").read_text() == "one"
    theirs.write_text("patched")
    assert (provided("fourth") / "a/index.js").read_text() == "patched"
