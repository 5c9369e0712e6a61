-- The current conversation: loading it, following its events, and having it drawn.
local Conversation = require("pillion.chat.conversation")
local actions = require("pillion.actions")
local client = require("pillion.client")
local context = require("pillion.chat.context")
local panel = require("pillion.chat.panel")
local state = require("pillion.state")
local transcript = require("pillion.chat.transcript")
local ui = require("pillion.ui")
local words = require("pillion.words")

local M = {}

M.conversation = Conversation.new()

---@type {label: string, model?: string, agent?: string}? who the user picked to answer
M.answerer = nil

---@type string? the role that the user picked
M.role = nil

---@class pillion.Loading
---@field events table[] those that came meanwhile
---@field waiting {ready: fun(conversation: pillion.Conversation), failed?: fun()}[]

---@type pillion.Loading?
local loading

-- The history has the events up to this number, which may still arrive one by one.
local loaded_seq = 0

---@type table? the server's last answer to pillion.choices
local choices

---@type {trouble?: string, actions: pillion.Action[]} what the last job left
local aftermath = { actions = {} }

---@type table<string, boolean> the jobs that have begun a turn
local begun = {}

---@type {job: string, since: integer}? the job whose time is shown
local timed

local NOTICE_MILLISECONDS = 6000

-- How many of a conversation's last turns are loaded in full, so that a long one opens quickly.
local FULL_TURNS = 30

---@type string?
local notice

local ticker = assert(vim.uv.new_timer())
local redraw_is_due = false

---@return table? job the oldest that is running in the current conversation
function M.running_job()
  return vim.iter(state.running()):find(function(job)
    return job.session ~= nil and job.session == M.conversation.session
  end)
end

---@param job table
---@return boolean
function M.has_begun(job)
  return begun[job.id] == true
end

---@param session string
---@return boolean
function M.is_showing(session)
  return panel.windows() ~= nil and M.conversation.session == session
end

---@return boolean
local function lacks_model()
  return choices ~= nil and not (choices.default or M.answerer or M.conversation.model)
end

---Returns what can be done about the last job and the last turn, the likeliest first.
---@return pillion.Action[]
function M.next_actions()
  local offered, ending = vim.list_slice(aftermath.actions), M.conversation.ending
  if #offered == 0 and lacks_model() then
    offered[1] = actions.subcommand("Set a model up", "setup")
  end
  if not ending or M.running_job() then
    return offered
  end
  if ending.plan then
    local preset = require("pillion.chat.ask").preset
    vim.list_extend(offered, { preset("Run the plan", "runPlan"), preset("Plan again", "replan") })
  elseif ending["end"] ~= "done" then
    table.insert(offered, actions.subcommand("Go on", "continue"))
  end
  if ending["end"] == "failed" then
    table.insert(offered, actions.subcommand("Try again", "retry"))
    table.insert(offered, actions.subcommand("Pick another model", "model"))
  end
  return offered
end

---@return string winbar
local function header()
  local conversation, meter = M.conversation, {}
  local model = M.answerer and M.answerer.label or conversation.model or choices and choices.default
  local usage = conversation.usage
  if usage and usage.window then
    meter[1] = ("%.0f%% of %s"):format(math.ceil(100 * usage.usage.input / usage.window), words.tokens(usage.window))
  elseif usage then
    meter[1] = words.tokens(usage.usage.input) .. " tokens"
  end
  local cost = conversation.cost
  if usage and cost then
    table.insert(meter, cost > 0 and cost < 0.01 and "<$0.01" or ("$%.2f"):format(cost))
  end
  local name = (model or lacks_model() and "no model" or "pillion") .. (M.role and " · " .. M.role or "")
  return (" %%<%s%%= %s "):format(ui.literal(name), ui.literal(table.concat(meter, " · ")))
end

local function draw()
  redraw_is_due = false
  local windows, job = panel.windows(), M.running_job()
  if job and (not timed or timed.job ~= job.id) then
    timed = { job = job.id, since = vim.uv.now() }
  end
  ticker:stop()
  if not windows or vim.fn.getcmdwintype() ~= "" then
    return
  end
  if job then
    ticker:start(1000 - (vim.uv.now() - timed.since) % 1000, 0, M.redraw)
  end
  for _, tool in pairs(M.conversation.tools) do
    M.conversation:touch(tool) -- its time
  end
  ui.set_winbar(windows.transcript, header())
  require("pillion.chat.composer").draw()
  local footer = require("pillion.chat.footer").draw({
    conversation = M.conversation,
    job = job,
    seconds = job and math.floor((vim.uv.now() - timed.since) / 1000) or 0,
    trouble = aftermath.trouble,
    notice = notice,
    actions = M.next_actions(),
    covered = require("pillion.question").height(),
  })
  transcript.draw(windows.transcript, M.conversation, footer)
end

---Has the chat drawn, once for all the events that have arrived together.
function M.redraw()
  if not redraw_is_due then
    redraw_is_due = true
    vim.schedule(draw)
  end
end

---Has the transcript follow its end again, wherever the user had scrolled.
function M.follow()
  aftermath, notice = { actions = {} }, nil
  if panel.windows() then
    transcript.scroll_to_end(panel.windows().transcript)
  end
  M.redraw()
end

---@return pillion.Action[]
local function ways_to_settings()
  return { actions.subcommand("Open the settings", "settings"), actions.subcommand("Restart pillion", "restart") }
end

---Shows an error that is no part of a turn, until the next request.
---@param text string
---@param mends? pillion.Action[]
function M.show_trouble(text, mends)
  aftermath = { trouble = text, actions = mends or {} }
  panel.open()
  M.redraw()
end

---Shows a line at the end of the chat for a few seconds.
---@param text string
function M.show_notice(text)
  notice = text
  M.redraw()
  vim.defer_fn(function()
    notice = notice ~= text and notice or nil
    M.redraw()
  end, NOTICE_MILLISECONDS)
end

---@param use? fun(choices: table)
function M.with_choices(use)
  client.execute("choices", { uri = context.project_uri() }, function(result)
    choices = result
    M.redraw()
    if use then
      use(result)
    end
  end, function(failure)
    M.show_trouble(failure, ways_to_settings())
  end)
end

---@return string? root the repository that the user works in
local function current_root()
  local buf = context.code_buffer()
  return buf and client.repository(buf)
end

---@param history table
---@param root? string
---@param in_full? boolean
local function install(history, root, in_full)
  local last = history.events[#history.events]
  local seq, old = last and last.seq or 0, M.conversation
  local last_start = vim.iter(history.events):rfind(function(event)
    return event.type == "turnStarted"
  end)
  local has_same_end = seq <= old.seq and last_start and last_start.turn == #old.turns
  if history.session == old.session and has_same_end and in_full == old.in_full then
    old.root = root
    return -- it has nothing new, and the user keeps their place
  end
  local conversation = Conversation.new(history.session)
  for _, event in ipairs(history.events) do
    if history.outlined and event.type == "turnStarted" and event.turn == history.outlined + 1 then
      conversation:add("outline_end", { turns = history.outlined })
    end
    conversation:apply(event)
  end
  if not history.running then
    conversation:settle()
  end
  conversation.root, conversation.in_full = root, in_full
  M.conversation, loaded_seq = conversation, seq
  if not conversation.model then
    M.with_choices()
  end
end

---Makes a conversation the current one.
---@param which {session?: string, new?: boolean} with neither, the project's latest
---@param in_full? boolean
local function load(which, in_full)
  local this = { events = loading and loading.events or {}, waiting = loading and loading.waiting or {} }
  local root = current_root() or M.conversation.root
  loading = this
  local function finish(history, failure)
    if loading ~= this then
      return
    end
    loading = nil
    if history then
      install(history, root, in_full)
    else
      M.show_trouble(failure, vim.list_extend(ways_to_settings(), { actions.subcommand("New conversation", "new") }))
    end
    for _, event in ipairs(this.events) do
      M.take(event)
    end
    for _, waiter in ipairs(this.waiting) do
      if history then
        waiter.ready(M.conversation)
      elseif waiter.failed then
        waiter.failed()
      end
    end
    draw()
  end
  local argument = { uri = context.project_uri(), last = not in_full and FULL_TURNS or nil }
  client.execute("history", vim.tbl_extend("error", which, argument), finish, function(failure)
    finish(nil, failure)
  end)
end

---Calls back with the current conversation. The first time, and in another
---repository, that is the project's latest.
---@param ready fun(conversation: pillion.Conversation)
---@param failed? fun()
function M.with_conversation(ready, failed)
  local root = current_root()
  if not loading and (not M.conversation.session or root and root ~= M.conversation.root) then
    load({ new = M.conversation.starts_afresh })
  end
  if loading then
    table.insert(loading.waiting, { ready = ready, failed = failed })
  else
    ready(M.conversation)
  end
end

---Reads what another front has added to the current conversation.
local function refresh()
  if not loading and #M.conversation.turns > 0 and not M.running_job() then
    load({ session = M.conversation.session }, M.conversation.in_full)
  end
end

---Loads the turns that are only outlined, and goes to the last of them.
function M.show_in_full()
  local last_outlined = vim.iter(M.conversation.blocks):find(function(block)
    return block.kind == "outline_end"
  end).turns
  load({ session = M.conversation.session }, true)
  M.with_conversation(function(conversation)
    draw()
    if panel.windows() and conversation.turns[last_outlined] then
      transcript.reveal(panel.windows().transcript, conversation.turns[last_outlined])
    end
  end)
end

---@param conversation pillion.Conversation
---@return string? time at which its last turn began, which tells that turn from another with its number
function M.last_turn(conversation)
  local turn = conversation.turns[#conversation.turns]
  return turn and turn.event.time
end

---Calls back with the current conversation, unless its last turn is no longer the one that
---the user has seen. A retry or a rewind must not take back what another front has added.
---@param ready fun(conversation: pillion.Conversation)
---@param refused? fun()
function M.unless_gone_on(ready, refused)
  local session, seen = M.conversation.session, M.last_turn(M.conversation)
  refresh()
  M.with_conversation(function(conversation)
    if conversation.session ~= session or M.last_turn(conversation) == seen then
      return ready(conversation)
    end
    M.show_notice("This conversation has gone on elsewhere, as shown above, so nothing was done.")
    if refused then
      refused()
    end
  end, refused)
end

---Opens the chat, and leaves the focus where it is.
---@param which? {session?: string, new?: boolean} the conversation, if not the current one
function M.show(which)
  local was_open = panel.windows() ~= nil
  panel.open()
  if which then
    aftermath, require("pillion.chat.composer").replaces = { actions = {} }, nil
    load(which)
  else
    M.with_conversation(M.redraw)
    if not was_open then
      refresh()
    end
  end
  M.redraw()
end

---Opens a block that the user has just asked for.
---@param block pillion.Block
local function reveal(block)
  panel.open()
  draw()
  if panel.windows() and vim.fn.getcmdwintype() == "" then
    transcript.reveal(panel.windows().transcript, block)
  end
end

---Adds an event to the current conversation, if it is one of its own and is not there yet.
---@param event table
function M.take(event)
  if event.session ~= M.conversation.session or event.seq <= loaded_seq then
    return
  end
  M.conversation:apply(event)
  if event.type == "found" then
    reveal(M.conversation.blocks[#M.conversation.blocks])
  end
  M.redraw()
end

---Handles pillion/event. The chat turns to whichever conversation starts a turn, as by a code action.
---@param event table
function M.on_event(event)
  if event.type == "turnStarted" then
    begun[event.job] = true
    panel.open()
    local is_next = event.session == M.conversation.session and event.turn == #M.conversation.turns + 1
    if event.session and not is_next then
      M.show({ session = event.session })
    end
  end
  if loading then
    table.insert(loading.events, event)
  elseif event.session then
    M.take(event)
  end
end

---@type table[] the proposals of the state before
local earlier_proposals = {}

function M.on_state()
  for _, proposal in ipairs(vim.list_extend(vim.list_slice(earlier_proposals), state.proposals)) do
    local card = M.conversation.cards[proposal.id]
    if card then
      M.conversation:touch(card)
    end
  end
  earlier_proposals = state.proposals
  M.redraw()
end

---Shows a proposal that no turn of this editor made.
---@param proposal table
function M.on_arrival(proposal)
  if proposal.session and proposal.session == M.conversation.session then
    refresh()
  elseif panel.windows() then
    local event = { proposal = proposal.id, revision = proposal.revision, summary = proposal.summary }
    M.conversation:add_card(proposal.id, { event = event })
    M.redraw()
  end
end

---Shows text that is no part of the conversation, and is not stored with it.
---@param kind string
---@param title string
---@param markdown string
function M.show_text(kind, title, markdown)
  panel.open()
  M.with_conversation(function(conversation)
    reveal(conversation:add("found", { event = { kind = kind, title = title, markdown = markdown } }))
  end)
end

---Handles pillion/done.
---@param job table
function M.on_done(job)
  local was_turn = begun[job.id]
  M.conversation:unqueue(function(message)
    return message.job == job.id
  end)
  local offered = was_turn and {} or actions.of(job.actions)
  if job.needsSetup then
    offered = { actions.subcommand("Set a model up", "setup"), actions.subcommand("Open the settings", "settings") }
  end
  if not was_turn or job.session == M.conversation.session then
    aftermath = { actions = offered, trouble = not was_turn and job.error or nil }
  end
  if job.needsSetup or job.error and job.session then
    panel.open()
  elseif job.document and not job.session and not job.proposal then
    M.show_text(job.kind, job.title, table.concat(vim.fn.readfile(vim.uri_to_fname(job.document)), "\n"))
  end
  M.redraw()
end

---Forgets what only the server that has gone knew.
function M.on_server_exit()
  local conversation, waiting = M.conversation, loading and loading.waiting or {}
  conversation:settle()
  conversation.queued, begun, loading = {}, {}, nil
  -- The next server numbers its events on from the last that was stored.
  conversation.seq, loaded_seq = 0, 0
  if conversation.session and #conversation.turns == 0 then -- it was never stored
    M.conversation = Conversation.new()
    M.conversation.starts_afresh = true
  end
  for _, waiter in ipairs(waiting) do
    if waiter.failed then
      waiter.failed()
    end
  end
  M.redraw()
end

function M.settings_changed()
  aftermath = { actions = {} }
  M.with_choices()
end

local group = vim.api.nvim_create_augroup("pillion.chat", {})
vim.api.nvim_create_autocmd({ "TabEnter", "CmdwinLeave", "BufEnter" }, { group = group, callback = M.redraw })
-- The chat must show the conversation that a message would go to, which depends on the repository.
vim.api.nvim_create_autocmd("WinEnter", {
  group = group,
  callback = function()
    if panel.has_focus() and M.conversation.session then
      M.with_conversation(M.redraw)
    end
  end,
})
vim.api.nvim_create_autocmd("FocusGained", {
  group = group,
  callback = function()
    if panel.windows() then
      refresh()
    end
  end,
})

return M
