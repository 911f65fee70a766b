"""The runs whose calls are failed. Inputs are in ../data, and the output is always `result`."""

from dataclasses import dataclass

DATA = r"""
seq 24 | awk 'BEGIN { print "id,city,score" } { print $1 ",\"c" $1 % 3 "\"," $1 * 37 % 11 }' >rows.csv
{ head -n 9 rows.csv | gzip; tail -n +10 rows.csv | gzip; } >rows.csv.gz
gzip -n <rows.csv | tail -c +11 >member
size=$(printf %o $(($(wc -c <member) + 17)))
for copy in 1 2 3; do printf "\37\213\10\4\0\0\0\0\0\3\6\0BC\2\0\\$size\0"; cat member; done >rows.bgz
bgzip </dev/null >>rows.bgz
zstd -qc rows.csv rows.csv >rows.zst
xz -0 <rows.csv >rows.xz
bzip2 -1 <rows.csv >rows.bz2
seq -f %0500g 2200 | gzip -1 >blocks.gz
{ cat rows.csv; echo short; } >bad.csv
gpartition -H --to=jsonl rows.csv | head -n 4 | sed 's/}/,"g":{"n":"\\u00e9"}}/' >rows.jsonl
echo 'c1 - - [31/Jan/2024:08:05:59 +0100] "GET / HTTP/1.1" 200 5' >access.log
iconv -t UTF-16 rows.csv >wide.csv
seq 9000 | awk '{ print $1 * 7919 % 8009 "\t" $1 }' >many.tsv
{ seq 9000; echo 9000.00000000000000000001; seq 9001 18000; } >values.txt
printf 'a\t1\nTotal\t2\n' >total.tsv
seq -f %0135000g 10 >long.txt
head -n 2 long.txt >two.txt
printf '%s\n' '%%MatrixMarket matrix coordinate real symmetric' '3 3 3' '1 1 5' '3 1 2' '3 2 7' >sparse.mtx
printf '1,2,3\n4,5,6\n7,8,9\n' >dense.csv
ghash-build -m multivalue -k city -o cities.ght rows.csv
ghash-build -m compacting -k id -o ids.ght rows.csv
ghash-build -m compacting --each -k id,score -o each.ght rows.csv
ghash-build -k id -o objects.ght rows.jsonl
echo '{"id":"none"}' >ids.jsonl
printf '[{"t":[1,2]},\n{"t":[3,"x"]}]' >array.json
printf '7\n8008\nnone\n' >few.txt
printf '10.0.0.0/8\n10.1.2.3\n' >networks.txt
seq 6000 | awk '{ print "10." $1 % 99 "." int($1 / 99) ".0/" 24 - $1 % 2 "\t" $1 }' >owners.tsv
sed '3d; 5s/c/d/; $a99,c0,1' rows.csv >changed.csv
gpartition --matrix COLUMN_BLOCK_WISE_N,2 -o columns dense.csv
gpartition --hash 2 -k id -o parts rows.csv
mkdir -p lake/y=1 lake/y=2/a lake/y=3
cp rows.csv lake/y=1
printf 'score;note;id\n7;a;1\nshort\n' | gzip >lake/y=2/a/b.csv.gz
touch lake/_SUCCESS lake/y=3/none.csv
gpartition --by-value --hive -k city -o hive rows.csv
ghash-build -k id:epoch:hour -m compacting --tz=Asia/Tokyo -o hours.ght rows.csv
"""

OLD_FILE = "echo old >result; chmod 640 result"
OLD_LINK = "echo old >linked; ln -s linked result"
OLD_PARTS = "gpartition --round-robin 2 -o result ../data/dense.csv; chmod 750 result"
OLD_VALUES = "printf 'id,city,score\\n1,c1,2\\n3,c7,4\\n' | gpartition --by-value -k city -o result"
OLD_HIVE = OLD_VALUES + " --hive"
RELEASED_PARTS = r"""gpartition --hash 3 -k city --gzip -o result ../data/rows.csv
sed -i -E 's/(\t[^\t]*){3}$//' result/.manifest.tsv"""
OLD_HOURS = "gpartition --by-value -k id:epoch:hour --tz=Asia/Tokyo -o result ../data/rows.csv"
OLD_TABLE = "cp ../data/ids.ght result"


@dataclass(frozen=True)
class Scenario:
    command: str  # @ stands for the folder of inputs
    before: str = OLD_FILE
    pipe: str = ""  # the input that comes through standard input
    threads: int = 1
    chunk: str = ""
    is_followed: bool = False  # by another command in a pipeline


SCENARIOS = {
    "build": Scenario("ghash-build -k id -o result @rows.csv", OLD_TABLE),
    "build-threads": Scenario(
        "ghash-build -m multivalue -k city -o result @rows.csv", OLD_TABLE, threads=2, chunk="64"
    ),
    "build-extend": Scenario("ghash-build --extend=result --create -o result @rows.csv", OLD_TABLE),
    "build-spill": Scenario("ghash-build -m compacting -k 1 --memory=64K -o result @many.tsv", OLD_TABLE),
    "build-rounds": Scenario(
        "ghash-build -m multivalue --memory=64K -o result @two.txt", OLD_TABLE, chunk="135001"
    ),
    "build-each": Scenario(
        "ghash-build -m compacting --each --first-id=1 -k id,score -o result @rows.csv", OLD_TABLE
    ),
    "query-each": Scenario("ghash-query -l --decode -k id,score --to=tsv -o result @each.ght @rows.csv"),
    "build-new": Scenario("ghash-build --print=new --extend=result -o result @rows.csv", OLD_TABLE),
    "build-seen": Scenario("ghash-build --print=new -k city -o result @rows.csv", OLD_TABLE, is_followed=True),
    "build-repeats": Scenario("ghash-build --print=repeats -k 1 --memory=64K @many.tsv", ""),
    "query-full": Scenario("ghash-query --join=full -o result @cities.ght @rows.csv.gz", OLD_LINK),
    "query-pipe": Scenario("ghash-query -l --to=tsv - @rows.csv", "", pipe="ids.ght"),
    "query-rows": Scenario("ghash-query -k city -f score -o result @rows.csv.gz @rows.csv"),
    "query-rows-spill": Scenario("ghash-query -c --memory=64K @two.txt @two.txt", "", chunk="135001"),
    "query-join-spill": Scenario("ghash-query -l -k 1 --memory=64K -o result @many.tsv @few.txt", chunk="16K"),
    "query-networks": Scenario("ghash-query --join=full -k 1:net @networks.txt @networks.txt", ""),
    "query-networks-spill": Scenario(
        "ghash-query -l -k 1:net --memory=64K -o result @owners.tsv @networks.txt", chunk="16K"
    ),
    "query-diff": Scenario("ghash-query --diff -k id -o result @rows.csv @changed.csv"),
    "query-diff-table": Scenario("ghash-query --diff -k id --where city=c1 -o result @objects.ght @rows.jsonl"),
    "query-diff-spill": Scenario("ghash-query --diff -k 1 --memory=64K @two.txt @few.txt", "", chunk="135001"),
    "query-rows-pipe": Scenario("ghash-query -k id - @rows.csv", "", pipe="rows.csv"),
    "query-json": Scenario("ghash-query -l -k city --columns id,g_2.n -o result @rows.jsonl @rows.jsonl"),
    "query-log": Scenario("ghash-query --access-log -k 1 --to=jsonl -o result @cities.ght @access.log"),
    "query-zone": Scenario("ghash-query -o result @hours.ght @rows.csv"),
    "topk-zone": Scenario("gtopk --count -k id:epoch:5s --tz=Europe/Berlin -o result @rows.csv"),
    "partition-zone": Scenario(
        "gpartition --by-value -k id:epoch:hour --append -o result @rows.csv", OLD_HOURS
    ),
    "query-dump": Scenario("ghash-query --dump -o result.gz @cities.ght", ""),
    "query-get": Scenario("ghash-query -e c1 -e c2 @cities.ght", ""),
    "topk-groups": Scenario("gtopk -n 2 -k score -g city --rejects=rejects -o result @bad.csv"),
    "topk-count": Scenario("gtopk --count -k city --encoding=UTF-16 -o result", pipe="wide.csv"),
    "topk-bgzip": Scenario("gtopk --count @rows.bgz", "", threads=2, chunk="300"),
    "topk-codecs": Scenario("gtopk --count --level=5 -o result.gz @rows.xz @rows.bz2 -", "", pipe="rows.zst"),
    "topk-files": Scenario("gtopk -n 2 -o result.zst @blocks.gz @blocks.gz @blocks.gz", "", threads=2),
    "topk-runs": Scenario("gtopk -n 9 --ties=all --memory=64K -o result @long.txt", chunk="135001"),
    "topk-rounds": Scenario("gtopk --count --memory=64K -o result @two.txt", chunk="135001"),
    "totals-spill": Scenario("gtopk --sum 2 --max 2:str -k 1 --memory=64K -o result @many.tsv"),
    "totals-distinct": Scenario("gtopk --distinct score --mean id -k city -o result @rows.csv"),
    "totals-distinct-spill": Scenario("gtopk --distinct 1 --memory=64K -o result @values.txt", chunk="60000"),
    "totals-report": Scenario(
        "gtopk --sum score --percent --p90 id --stddev id --last id -k city:asc -o result @rows.csv"
    ),
    "totals-values": Scenario("gtopk --median 1 --memory=64K -o result @values.txt", chunk="60000"),
    "totals-total-row": Scenario("gtopk --sum 2 --where 2=1 -o result @total.tsv"),
    "topk-random": Scenario("gtopk --random -n 2 -g city --where score!=1 -o result @rows.csv"),
    "totals-guarded": Scenario("gtopk --sum score --max-bad=1 --rejects=rejects -o result @bad.csv"),
    "topk-threads": Scenario("gtopk -k score", "", pipe="rows.csv", threads=3, chunk="64"),
    "partition-force": Scenario("gpartition --hash 2 -k id --force --gzip -o result @rows.csv", OLD_PARTS),
    "partition-zstd": Scenario("gpartition --rows 30 --zstd -o result @rows.zst", ""),
    "partition-append": Scenario("gpartition --by-value -k city --append -o result @rows.csv", OLD_VALUES),
    "partition-append-old": Scenario(
        "gpartition --hash 3 -k city --gzip --append -o result @rows.csv", RELEASED_PARTS
    ),
    "partition-append-hive": Scenario(
        "gpartition --by-value --hive -k city --append -o result @rows.csv", OLD_HIVE
    ),
    "partition-rewrite": Scenario("gpartition --by-value -k id --force -o result result", OLD_VALUES),
    "topk-parts": Scenario("gtopk -k score -o result @parts"),
    "topk-folder": Scenario(
        "gtopk --sum score -k y,FILENAME,note --optional=note --where y!=3 --rejects=rejects -o result @lake"
    ),
    "topk-hive": Scenario("gtopk -k score --where city=c1,c2 -o result @hive"),
    "query-folder": Scenario(
        "ghash-query -k id --columns id,y -o result @lake/y=1 @lake/y=1 @hive --optional=y"
    ),
    "partition-values": Scenario("gpartition --by-value --hive -k city -o result @rows.csv", ""),
    "partition-quantiles": Scenario(
        "gpartition --quantiles 2 -k score -o result", "mkdir result", pipe="rows.csv"
    ),
    "partition-runs": Scenario("gpartition --quantiles 2 -k 1:str --memory=64K -o result @two.txt", ""),
    "partition-threads": Scenario("gpartition --rows 12 -H -o result @rows.csv", "", threads=2, chunk="64"),
    "partition-frames": Scenario("gpartition --hash 1 --zstd -o result @two.txt", ""),
    "topk-frames": Scenario("gtopk -n all -o result.zst @long.txt", ""),
    "build-rows": Scenario("ghash-build --print=new -k city -o result.csv @rows.csv", "echo old >result.csv"),
    "topk-empty": Scenario("gtopk -o result", ": >result"),
    "query-paths": Scenario("ghash-query -k id -f g --columns g.n -o result @objects.ght @ids.jsonl"),
    "partition-filter": Scenario("gpartition --round-robin 2 --filter=cat @rows.csv", ""),
    "partition-where": Scenario("gpartition --where score>3 --where city=c1,c2 -f 3,id -o result @rows.csv"),
    "partition-let": Scenario("gpartition --if id>score --let score=id/7 --let x=city -o result @rows.csv"),
    "partition-let-json": Scenario("gpartition --let g.n=id*2 --where city~1 -o result @rows.jsonl"),
    "totals-match": Scenario("gtopk --match (?<m>GET|PUT) --count -k m -o result @access.log"),
    "totals-let": Scenario("gtopk --let v=$2*1e20 --sum v -k 1 --memory=64K -o result @many.tsv"),
    "build-let": Scenario("ghash-build --let k=concat(city,id) -k k -o result @rows.csv", OLD_TABLE),
    "partition-table": Scenario("gpartition --head 2 -f !city,k=id,!g.n --to=table -o result @rows.jsonl"),
    "partition-edits": Scenario("gpartition -f !city,k=id -o result.jsonl @rows.csv", "echo old >result.jsonl"),
    "topk-unnest": Scenario("gtopk --let u=t.0 --unnest t --sum t -k u --max-bad=1 -o result @array.json"),
    "topk-bars": Scenario("gtopk --sum score -k city --to=bars -o result @rows.csv"),
    "topk-bars-spill": Scenario("gtopk -n all -k 1 -f 1,1,1 --to=bars -o result @long.txt"),
    "matrix-market": Scenario("gpartition --matrix ROW_BLOCK_WISE_N,2 -o result @sparse.mtx", ""),
    "matrix-dense": Scenario("gpartition --matrix COLUMN_BLOCK_WISE_N,2 -o result @dense.csv", ""),
    "matrix-merge": Scenario("gpartition --merge -o result @columns"),
}

# Past some number of parts, the whole file system is synced at once.
MANY_PARTS = Scenario("gpartition --hash 100 -o result @rows.csv", "")
