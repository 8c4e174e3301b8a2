#!/bin/sh
# Stands in for initdb: see quick_postgres.py. The last argument is the folder, and the others are options.
set -e
options=
while [ $# -gt 1 ]; do
  options="$options $1"
  shift
done
template="$(dirname "$0")/clusters/$(echo "$options" | cksum | tr ' ' -)"

if [ ! -d "$template/data" ]; then
  mkdir -p "$template/$$"
  @INITDB@ $options "$template/$$/data"
  # No test cuts the power.
  echo "fsync = off" >> "$template/$$/data/postgresql.conf"
  # This fails if another process was quicker, and its cluster is as good.
  mv "$template/$$/data" "$template/" 2> /dev/null || true
  rm -rf "${template:?}/$$"
fi
cp -Rp "$template/data" "$1"
