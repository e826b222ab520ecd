/**
 * General words for what developers do and work with. In each line, the words before ">" suggest the words after it,
 * which are the ones that tools tend to use. Those after it suggest each other. "_" joins the words of a phrase.
 */
export const VOCABULARY = `
make set_up generate register start open file begin spin_up provision schedule log raise > create add new
put store append attach include seed populate > add insert
new create submit > post
erase purge wipe discard destroy clear forget get_rid throw_away trash prune clean_up unlink > delete remove drop
change alter adjust amend revise fix correct tweak replace mark bump rename reassign > update edit modify patch set
show see view display look inspect check print pull grab obtain tell > get retrieve read fetch
show see enumerate browse which all every available exist > list
look_for look_up locate discover seek grep google hunt where > search find query lookup
launch invoke trigger perform kick_off exec eval > run execute evaluate
retry redo restart again > rerun
halt abort kill terminate end quit shut_down > stop cancel close
suspend freeze > pause
resume unpause bring_back recover > restore
undo roll_back go_back > revert rollback reset
turn_on switch_on activate turn_off switch_off deactivate > enable disable toggle
ship release push go_live roll_out > deploy publish
relocate transfer > move rename
duplicate > copy clone
persist overwrite put > write save
dump back_up extract > export download
attach send > upload
verify valid correct lint > validate check
how_many number_of total tally > count
plus total add > sum calculate
group_by average total statistics > aggregate
compare changed > diff difference
combine join > merge union
transform turn_into > convert
condense tldr digest gist > summarize summary
watch track alert notify keep_an_eye > monitor
investigate study thorough in_depth deep_dive > research
think reflect brainstorm plan step_by_step ponder > reason thinking
question explain > ask answer
remember memorize recall forget know fact > memory knowledge
jot remark feedback reply respond discuss > comment note
delegate hand give responsible > assign owner
log_in sign_in > login authenticate connect
relate connect belong tie > link relation association
repeat ping > echo

dir subfolder > folder directory
layout laid_out hierarchy nested recursive outline > tree structure
size modified permission big large > info metadata details stats
doc manual guide wiki reference tutorial how_do handbook spec > documentation docs document
package dependency module framework sdk > library
repo codebase > repository project
setting preference option > config configuration
env > environment
token secret password > key credential
pr mr > pull merge request
bug task todo backlog card > issue ticket story
cycle milestone > sprint iteration
okr target > goal objective
tag > label
teammate colleague people person who everyone > user member
whoami myself who_am logged_in signed_in > current user self account
squad > team group
org company tenant > organization workspace
customer client lead prospect deal company > contact crm
mail inbox > email message
chat dm conversation thread > message channel
meeting appointment > event calendar
who_changed who_edited timeline past previous > history audit changes
output stdout stderr trace > log console
exception crash broke broken wrong fail red warning > error failure
green passing passed healthy progress finished > status state
ci job > build pipeline workflow
intermittent unstable unreliable randomly > flaky
switch toggle rollout experiment > flag feature
price pay charge bill spend expensive how_much > cost billing
quota remaining consumed balance > usage credits
slow sluggish laggy fast speed latency bottleneck profile > performance
leak ram > heap memory
vulnerability insecure unsafe > security
a11y screen_reader > accessibility
recent newest last > latest
right_now ongoing > current active
next future > upcoming
several many multiple bulk at_once > batch many multiple

db > database
disk space occupy > storage size
postgres postgresql mysql sqlite table column row > sql database
row entry item > record document object
column attribute > field property
shape structure column ddl > schema
table > collection
k8s pod > kubernetes cluster
js > javascript script
ts > typescript
serverless lambda > function

site website webpage homepage blog > page web url
internet online google > web search
link address > url
visit go_to open load browse > navigate
tab window > page tab
tap hit push button > click press
enter input write textbox > type fill
dropdown choose pick > select option
mouse mouseover cursor tooltip pointer > hover
popup alert modal confirm prompt > dialog
capture picture look_like > screenshot snapshot
photo picture pic png jpg logo > image
clip movie youtube recording > video
headline > news
color colour font margin padding > css style
mobile phone device simulate pretend throttle dark offline > emulate
width height bigger smaller > resize viewport size
xhr http traffic api_call ajax > network request
until appear > wait
shortcut hotkey keystroke > key keyboard
spider > crawl
pull_out grab content > scrape extract
publication article study academic preprint scholarly > paper

latitude longitude lat lng gps > coordinates geocode
nearby near around closest restaurant shop cafe store > place local location nearest
drive walk bike cycling trip commute > directions route travel
how_far miles kilometers > distance
middle center centre > centroid midpoint
street road > map address
forecast rain temperature > weather
date clock timezone > time
`;

/** Common in sentences and rare in tool names, so their rarity in the index says too much. */
export const VAGUE_WORDS = `
after all another anywhere around back bad before best between both different down each else even ever every everything
few first get give go going good here keep last like long look make many more most much new next no not now off old once
one only other out over own put really right same say see set show still take tell thing three through time today too two
try under up very way well whole without work yesterday
`;
