# shellcheck shell=bash
mapfile -d '' arguments < "${MUTATION_DIR:?}/arguments"
report=$MUTATION_REPO/${arguments[1]}
# The report is read through this link, which exists only once any earlier report is gone.
rm -f "${MUTATION_DIR:?}/report" "$report"
ln -s "$report" "${MUTATION_DIR:?}/report"
export MUTATION_DIFF=${MUTATION_DIR:?}/changes.diff MUTATION_LINES=${arguments[2]}
exec bash --norc -e -o pipefail -c "${arguments[0]}"
