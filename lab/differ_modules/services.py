"""Makes random tasks for git, user, group, get_url, uri and apt. What they work against is set up by prepare.sh."""

import hashlib

from .files import Args, FileCase

WORK = "/srv/work"  # emptied before each case
SERVER = "http://box:8000"
BODY = b"port=80\n"  # what server.py gives for a download
HASHES = ["$6$salt$" + letter * 86 for letter in "ab"]


class Case(FileCase):
    def git(self) -> Args:
        self.login = "root"
        dest = f"{WORK}/site"
        args: Args = {"repo": self.pick(*["/srv/origin"] * 5, "file:///srv/origin", "/srv/mirror"), "dest": dest}
        args |= self.some(0.7, version=["main", "next", "next", "v1", "v2", "{{ first_commit }}", "no-such"])
        args |= self.some(0.25, force=[True], depth=[1])
        args |= self.some(0.1, update=[False], single_branch=[True], clone=[False], umask=["077", "0002"], remote=["upstream"],
                          archive=[f"{WORK}/site.tar"])
        args |= self.some(0.05, separate_git_dir=[f"{WORK}/store"], refspec=["+refs/pull/1:refs/remotes/origin/pull"])
        steps = []
        if self.chance(0.08):
            args["bare"] = True
            args.pop("separate_git_dir", None)
            steps = self.pick([], [f"git clone -q --bare file:///srv/origin {dest}"])
        elif self.chance(0.7):
            options = self.pick("", "", "", "--depth 1", "--branch next", "--single-branch")
            steps = [f"git clone -q {options} file:///srv/origin {dest}", f"cd {dest}"]
            moves = ["git reset -q --hard v1", "git checkout -q v1", "echo mine >>code", "echo mine >settings", "echo mine >notes",
                     "git checkout -qb local", "git commit -q --allow-empty -m mine", "git tag -f v2 HEAD", "rm code"]
            steps += self.r.sample(moves, self.pick(0, 1, 1, 2))
        elif self.chance(0.3):
            steps = [f"mkdir {dest}", self.pick("true", f"echo mine >{dest}/notes")]
        self.setup = "\n".join(steps)
        self.inspect = f"""cd {WORK}; ls -A | sed 's/^/work: /'; [ ! -f site.tar ] || tar -tf site.tar | sed 's/^/archive: /'
            cd site || exit 0
            [ -f config ] || find . -name .git -prune -o -type f -printf '%p %m ' -exec sh -c 'xargs <"$0"' '{{}}' ';'
            [ -f config -o -e .git ] || exit 0
            echo "at $(git rev-parse HEAD) on $(git symbolic-ref -q HEAD)"; git remote -v"""
        return args

    def accounts(self) -> None:
        """Sets up the groups staff1 to staff3, and describes every account and group that the fleet does not have."""
        self.login = "root"
        self.setup = "groupadd -g 5001 staff1; groupadd -g 5002 staff2; groupadd -g 5003 staff3\n"
        self.inspect = f"""for table in passwd shadow group; do grep -vxFf /srv/accounts/$table /etc/$table | sed "s/^/$table: /"; done
            find {WORK} /home/kim /home/5001 -printf '%p %M %U:%G\\n' 2>/dev/null"""

    def user(self) -> Args:
        self.accounts()
        name = self.pick(*["kim"] * 9, "5001")
        if self.chance(0.6):
            options = ["-m", "-m", "-G staff1,staff2", "-g staff3", f"-p '{HASHES[0]}'", "-e 2030-01-02", "-c 'Kim Lee'", "-s /bin/bash"]
            self.setup += f"useradd --badname -u 6000 {' '.join(self.r.sample(options, self.pick(1, 2, 4)))} {name}\n"
            self.setup += self.pick("", "", f"usermod -L {name}", f"chage -M 90 {name}", f"mkdir -p /home/{name}/.ssh; touch /home/{name}/.ssh/id_ed25519")
        args: Args = {"name": name} | self.some(0.15, state=["absent"])
        args |= self.some(0.25, groups=["staff1", "staff2, staff3", "5003", ["staff1", "staff3"], [], "no-such"], password=[*HASHES, "!", "*"],
                          home=[f"{WORK}/kim", f"{WORK}/deep/er/kim", "/home/kim"])
        args |= self.some(0.15, uid=[6000, 6001, 0], group=["staff1", "5002", "no-such"], append=[True], comment=["Kim Lee", "é"],
                          shell=["/bin/bash", "/bin/sh"], move_home=[True], create_home=[False], remove=[True], password_lock=[True, False],
                          expires=[-1, 0, 1893542400, 1893600000.5], update_password=["on_create"])
        args |= self.some(0.07, system=[True], non_unique=[True], force=[True], skeleton=["/etc/skel", "/dev/null", "/srv/origin/docs"], umask=["077"],
                          password_expire_max=[90, -1], password_expire_min=[0, 1], password_expire_warn=[7, 14],
                          password_expire_account_disable=[30], uid_min=[7000])
        if self.chance(0.15):
            args |= {"generate_ssh_key": True, "ssh_key_type": "ed25519"} | self.some(0.4, ssh_key_file=["keys/id", "a/b/id", f"{WORK}/id"])
        return args

    def group(self) -> Args:
        self.accounts()
        self.setup += self.pick("", "useradd -g staff1 kim")
        args: Args = {"name": self.pick("staff1", "staff1", "crew", "5002", "")} | self.some(0.4, gid=[5001, 5002, 5009], state=["absent"])
        return args | self.some(0.2, system=[True], non_unique=[True], force=[True], gid_min=[7000], gid_max=[7100])

    def request(self, *pages: str) -> Args:
        """Returns a URL of server.py, which logs what it is sent, and the options that get_url and uri share."""
        self.inspect = "cat /srv/requests 2>/dev/null | sed 's/^/sent: /'"
        page = self.pick(*pages, "moved/301/tool.txt", "moved/307/tool.txt", "private", "gzip", "named", "status/404", "a%2Fb|c%", "dir/")
        args: Args = {"url": f"{SERVER}/{page}"}
        if page == "private" or self.chance(0.1):
            args |= self.some(0.85, url_username=["kim"], url_password=["sesame", "sesame", "wrong"]) | self.some(0.3, force_basic_auth=[True])
        args |= self.some(0.12, headers=[{"X-Note": "a b"}, {"Authorization": "Bearer t"}, {"X-Note": 1, "Content-Type": "text/x"}],
                          force=[True], decompress=[False], http_agent=["probe"], unredirected_headers=[["X-Note"]])
        return args

    def get_url(self) -> Args:
        args = self.request(*["tool.txt"] * 6, "dated", "dated", "empty")
        args["dest"] = self.place("to", "file missing missing folder to-file", data=self.pick(None, BODY))
        sums = [f"sha256:{hashlib.sha256(BODY).hexdigest()}", f"md5:{hashlib.md5(BODY).hexdigest().upper()}", "sha1:" + "0" * 40,
                f"sha256:{SERVER}/sums", "sha256", "sha256:"]
        return args | self.some(0.3, checksum=sums) | self.some(0.15, backup=[True]) | self.attributes()

    def uri(self) -> Args:
        args = self.request("tool.txt", "json", "json", "cookies", "cookies", "dated", "status/201", "status/500", "moved/303/json", "moved/302/json")
        args |= self.some(0.45, method=["POST", "POST", "PUT", "delete", "HEAD"], return_content=[True])
        if self.chance(0.4):
            form = self.pick("raw", "json", "form-urlencoded")
            bodies = ["a=1", "é"] + ([] if form == "raw" else [{"b": "é x", "a": [1, 2]}, [["a", 1]]])
            args |= {"body_format": form} | self.some(0.9, body=bodies)
        args |= self.some(0.2, status_code=[[200, 201], "404,500", [301, 307, 401], [200, 304]], follow_redirects=["all", "none", "urllib2"])
        args |= self.some(0.06, creates=[self.root, "/no/such"], removes=[self.root, "/no/such"])
        if self.chance(0.35):
            args |= {"dest": self.place("to", "file missing folder to-file", data=self.pick(None, BODY))} | self.attributes()
        return args

    def apt(self) -> Args:
        self.login = "root"
        installed = self.r.sample(["store_1.0", "shop_1.0", "spare_1.0", "tool_1.0", "tool_2.0", "mailer_1.0"], self.pick(0, 1, 2, 3, 4))
        if "shop_1.0" in installed:
            installed.insert(0, "store_1.0")
        self.setup = "".join(f"dpkg -i /srv/debs/{name}.deb\n" for name in installed)
        self.setup += "\n".join(self.r.sample(["apt-mark auto spare store", "apt-mark auto spare", "apt-mark hold tool", "dpkg -r tool"], self.pick(0, 1, 2)))
        self.inspect = "dpkg-query -W -f '${Package} ${Version} ${Status}\\n' | grep -v not-installed; apt-mark showauto | sed 's/^/auto: /'"
        names = ["tool", "tool", "tool=1.0", "tool=1.*", "tool=", "tool>=1.5", "tool>=9", "shop", "store", "rival", "s*", "mail-agent", "no-such", "*", "spare"]
        form = self.pick(*["name"] * 6, "deb", "deb", "upgrade", "none")
        args: Args = {}
        if form == "name":
            args = {"name": self.r.sample(names, self.pick(1, 1, 1, 2))} | self.some(0.65, state=["absent", "absent", "latest", "latest", "fixed"])
        elif form == "deb":
            args = {"deb": f"/srv/debs/{self.pick('tool_1.0', 'tool_2.0', 'shop_1.0', 'rival_1.0', 'heir_1.0')}.deb"}
        elif form == "upgrade":
            args = {"upgrade": self.pick("dist", "yes", "safe", "full")}
        args |= self.some(0.3, autoremove=[True], purge=[True])
        return args | self.some(0.1, only_upgrade=[True], allow_downgrade=[True], allow_change_held_packages=[True], fail_on_autoremove=[True],
                                install_recommends=[True, False], force=[True], autoclean=[True], cache_valid_time=[86400])
