# Each way to install gives programs that an ordinary user can run once the sources are gone.
# With GF_SLOW=1, some tests build from nothing, or run lintian.
load helper

# Another user cannot enter bats's own folder.
make_public_folder() {
	public=$(mktemp -d)
	chmod 755 "$public"
	unset MAKEFLAGS MAKELEVEL BUILD PREFIX DESTDIR NVCC CUDA_ARCH
}

teardown() {
	rm -rf "${public-}"
}

# Leaves the sources of `make dist` in ./source.
unpack_tarball() {
	make_public_folder
	make -s -C "$ROOT" dist BUILD="$PWD/dist"
	mkdir source
	tar -xzf dist/gfilters-*.tar.gz --strip-components=1 -C source
}

# Runs make on those sources, with the programs under test in place of a new build.
make_prebuilt() {
	mkdir -p source/build
	cp -r "$GF_BUILD/bin" source/build
	make -s -C source --old-file=build/bin/{ghash-build,ghash-query,gtopk,gpartition} "$@"
}

# ./compile only makes its output, and notes that in ./made. As nvcc, it knows four architectures.
fake_compiler() {
	cat >compile <<'END'
#!/bin/sh
[ "$1" != --list-gpu-code ] || printf 'sm_%s\n' 75 80 86 90
while [ $# -gt 1 ]; do [ "$1" != -o ] || { echo "$2" >>../made; : >"$2"; }; shift; done
END
	chmod +x compile
}

# with_cards CAPABILITY...: what nvidia-smi lists from now on.
with_cards() {
	mkdir -p driver
	printf '#!/bin/sh\nprintf "%%s\\n" %s\n' "$*" >driver/nvidia-smi
	chmod +x driver/nvidia-smi
	PATH=$PWD/driver:$PATH
}

# architectures MAKE-ARGUMENT...: those for which the kernels would get machine code.
architectures() {
	make -n -C source CC="$PWD/compile" NVCC="$PWD/compile" "$@" | grep 'kernels/scan.cu$' | grep -oP 'code=sm_\K\d+' | xargs
}

slow() {
	[[ ${GF_SLOW-} ]] || skip 'slow; set GF_SLOW=1'
}

runs_the_example_from() {
	local as_user=()
	rm -rf source dist
	mkdir -m 777 "$public/home"
	cd "$public/home" || return
	printf '%s\n' id,name,country 1,Ana,BR 2,Jo,CA >users.csv
	printf '%s\n' user,amount 1,5 2,7 1,30 1,4 1,10 >orders.csv
	chmod 644 users.csv orders.csv
	((EUID)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	"${as_user[@]}" env -i PATH="$1" /bin/sh -ec \
		'ghash-build -k id -o users.ght users.csv
		ghash-query -k user users.ght orders.csv | gtopk -n 3 -k amount -g country' >best
	printf '%s\n' user,amount,name,country 1,30,Ana,BR 1,10,Ana,BR 1,5,Ana,BR 2,7,Jo,CA | cmp - best
}

@test "make install puts programs, pages and completions under PREFIX, whatever the umask" {
	unpack_tarball
	prefix="$public/my tools"
	(umask 077 && make_prebuilt install PREFIX="$prefix")
	for file in man/man{1/gtopk.1,5/ghash.5,7/gfilters.7} bash-completion/completions/gpartition \
		zsh/site-functions/_ghash-build fish/vendor_completions.d/ghash-query.fish gfilters/recipes/spark-join.py; do
		[[ -s $prefix/share/$file ]]
	done
	[[ -z $(find "$prefix" ! -perm -o=r) ]]
	runs_the_example_from "$prefix/bin"
}

@test "make install compiles nothing after a build, whatever settings that had" {
	unpack_tarball
	fake_compiler
	CFLAGS="-O1 -DX='\$\$a #b'" make -s -C source CC="$PWD/compile" NVCC="$PWD/compile" CUDA_ARCH=release ISAL=
	grep -q kernels/scan.o made
	rm made
	env -i PATH="$PATH" make -s -C source install DESTDIR="$PWD/stage"
	[[ -x stage/usr/local/bin/gtopk && ! -e made ]]
	make -s -C source install DESTDIR="$PWD/stage" CUDA_ARCH=90
	[[ $(grep -c cmd/ made) == 0 && $(<made) == *kernels/scan.o* ]]
}

@test "the kernels are for this machine's cards, or else the oldest, but a package is for every card" {
	unpack_tarball
	fake_compiler
	with_cards 9.0 8.6 9.0
	[[ $(architectures) == '86 90' ]]
	[[ $(architectures -o deb deb all) == '75 80 86 90' ]]
	[[ $(architectures CUDA_ARCH=80) == 80 ]]
	[[ $(architectures -o deb deb all CUDA_ARCH=80) == 80 ]]
	for cards in 7.0 12.0 'No devices were found'; do
		with_cards "$cards"
		[[ $(architectures) == 75 ]]
	done
}

@test "make install keeps to the card that the build found, and make deb does not" {
	unpack_tarball
	fake_compiler
	with_cards 9.0
	make -s -C source CC="$PWD/compile" NVCC="$PWD/compile"
	rm made
	with_cards
	make -s -C source install DESTDIR="$PWD/stage"
	[[ -x stage/usr/local/bin/gtopk && ! -e made ]]
	[[ $(architectures -o deb deb all) == '75 80 86 90' ]]
}

@test "the demo leaves the kernels to a later install, and keeps those that were built" {
	unpack_tarball
	fake_compiler
	: >source/scripts/deps
	export CC=$PWD/compile NVCC=$PWD/compile ORDERS=1
	# Its status does not matter, since the programs are empty files.
	run source/scripts/demo
	[[ $(<made) == *bin/gtopk* && $(<made) != *kernels/scan.o* ]]
	rm made
	make -s -C source install DESTDIR="$PWD/stage"
	[[ $(<made) == *kernels/scan.o*bin/gtopk* && $(<made) != *obj/lib/* ]]
	rm made
	run source/scripts/demo
	[[ $output == *"gtopk --sum"* && ! -e made ]]
}

@test "make uninstall removes what was installed under DESTDIR, and nothing else" {
	unpack_tarball
	make_prebuilt install DESTDIR="$PWD/stage"
	[[ -x stage/usr/local/bin/gpartition ]]
	touch stage/usr/local/bin/other
	make -s -C source uninstall DESTDIR="$PWD/stage"
	[[ $(find stage -type f) == stage/usr/local/bin/other ]]
}

@test "the Debian package names its libraries, and its programs run" {
	unpack_tarball
	make_prebuilt deb
	package=$(echo source/build/gfilters_*.deb)
	[[ $(dpkg-deb --field "$package" Depends) == *libc6*zlib1g* ]]
	[[ $(dpkg-deb --contents "$package" | awk '{ print $2 }' | sort -u) == root/root ]]
	dpkg-deb --extract "$package" "$public/root"
	zcmp "$public/root/usr/share/man/man5/ghash.5.gz" "$ROOT/man/ghash.5"
	runs_the_example_from "$public/root/usr/bin"
}

@test "lintian finds no fault in the Debian package" {
	slow
	command -v lintian || skip 'no lintian'
	unpack_tarball
	make_prebuilt deb
	lintian --fail-on error,warning source/build/gfilters_*.deb
}

@test "CC, CFLAGS, LDFLAGS and NVCC reach the commands, and make clean spares what is slow to make" {
	unpack_tarball
	run -0 make -n -C source install CC='env cc' CFLAGS=-Og LDFLAGS=-Wl,-O1 NVCC=my-nvcc
	[[ $output == *'env cc '*' -Og '*cmd/gtopk.c* && $output == *'env cc -Og -Wl,-O1 -o build/bin/gtopk '* ]]
	[[ $output == *'my-nvcc '*kernels/scan.cu* ]]
	mkdir source/build/{bench,interop,obj}
	make -s -C source clean
	[[ $(ls source/build) == $'bench\ninterop' ]]
}

@test "the tarball builds with gcc, with neither nvcc nor the optional libraries" {
	slow
	unpack_tarball
	make -s -j"$(nproc)" -C source install PREFIX="$public" CC=gcc NVCC= ZSTD= ISAL= WERROR=-Werror
	"$public/bin/gtopk" --version | grep -x 'back ends: cpu'
	runs_the_example_from "$public/bin"
}

@test "a clone builds with clang, and with nvcc if there is one" {
	slow
	[[ -e $ROOT/.git ]] || skip 'this is no repository'
	make_public_folder
	git clone -q "file://$ROOT" source
	make -s -j"$(nproc)" -C source install PREFIX="$public" CC=clang CUDA_ARCH=90 WERROR=-Werror
	runs_the_example_from "$public/bin"
}
