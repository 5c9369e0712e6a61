-- Loading a conversation, and holding back the events and requests that come meanwhile.
local Conversation = require("pillion.chat.conversation")
local actions = require("pillion.actions")
local chat = require("pillion.chat")
local client = require("pillion.client")
local context = require("pillion.chat.context")
local panel = require("pillion.chat.panel")
local transcript = require("pillion.chat.transcript")

local M = {}

-- How many of a conversation's last turns are loaded in full, so that a long one opens quickly.
local FULL_TURNS = 30

---@class pillion.Loading
---@field events table[] those that came meanwhile
---@field waiting {ready: fun(conversation: pillion.Conversation), failed?: fun()}[]

---@type pillion.Loading?
local loading

-- The history has the events up to this number, which may still arrive one by one.
local loaded_seq = 0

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
  local seq, old = last and last.seq or 0, chat.conversation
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
  chat.conversation, loaded_seq = conversation, seq
  if not conversation.model then
    chat.with_choices()
  end
end

---Makes a conversation the current one.
---@param which {session?: string, new?: boolean} with neither, the project's latest
---@param in_full? boolean
local function load(which, in_full)
  local this = { events = loading and loading.events or {}, waiting = loading and loading.waiting or {} }
  local root = current_root() or chat.conversation.root
  loading = this
  local function finish(history, failure)
    if loading ~= this then
      return
    end
    loading = nil
    if history then
      install(history, root, in_full)
    else
      chat.show_trouble(
        failure,
        vim.list_extend(chat.ways_to_settings(), { actions.subcommand("New conversation", "new") })
      )
    end
    for _, event in ipairs(this.events) do
      M.take(event)
    end
    for _, waiter in ipairs(this.waiting) do
      if history then
        waiter.ready(chat.conversation)
      elseif waiter.failed then
        waiter.failed()
      end
    end
    chat.draw()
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
  if not loading and (not chat.conversation.session or root and root ~= chat.conversation.root) then
    load({ new = chat.conversation.starts_afresh })
  end
  if loading then
    table.insert(loading.waiting, { ready = ready, failed = failed })
  else
    ready(chat.conversation)
  end
end

---Reads what another front has added to the current conversation.
function M.refresh()
  if not loading and #chat.conversation.turns > 0 and not chat.running_job() then
    load({ session = chat.conversation.session }, chat.conversation.in_full)
  end
end

---Loads the turns that are only outlined, and goes to the last of them.
function M.show_in_full()
  local last_outlined = vim.iter(chat.conversation.blocks):find(function(block)
    return block.kind == "outline_end"
  end).turns
  load({ session = chat.conversation.session }, true)
  M.with_conversation(function(conversation)
    chat.draw()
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
  local session, seen = chat.conversation.session, M.last_turn(chat.conversation)
  M.refresh()
  M.with_conversation(function(conversation)
    if conversation.session ~= session or M.last_turn(conversation) == seen then
      return ready(conversation)
    end
    chat.show_notice("This conversation has gone on elsewhere, as shown above, so nothing was done.")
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
    chat.aftermath = { actions = {} }
    require("pillion.chat.composer").replaces = nil
    load(which)
  else
    M.with_conversation(chat.redraw)
    if not was_open then
      M.refresh()
    end
  end
  chat.redraw()
end

---Adds an event to the current conversation, if it is one of its own and is not there yet.
---While a history loads, the event waits for it.
---@param event table
function M.take(event)
  if loading then
    table.insert(loading.events, event)
    return
  end
  if not event.session or event.session ~= chat.conversation.session or event.seq <= loaded_seq then
    return
  end
  chat.conversation:apply(event)
  if event.type == "found" then
    chat.reveal(chat.conversation.blocks[#chat.conversation.blocks])
  end
  chat.redraw()
end

---Shows text that is no part of the conversation, and is not stored with it.
---@param kind string
---@param title string
---@param markdown string
function M.show_text(kind, title, markdown)
  panel.open()
  M.with_conversation(function(conversation)
    chat.reveal(conversation:add("found", { event = { kind = kind, title = title, markdown = markdown } }))
  end)
end

---Gives up what was loading, since the server has gone.
function M.abandon()
  local waiting = loading and loading.waiting or {}
  loading = nil
  -- The next server numbers its events on from the last that was stored.
  chat.conversation.seq, loaded_seq = 0, 0
  for _, waiter in ipairs(waiting) do
    if waiter.failed then
      waiter.failed()
    end
  end
end

local group = vim.api.nvim_create_augroup("pillion.chat.history", {})
-- The chat must show the conversation that a message would go to, which depends on the repository.
vim.api.nvim_create_autocmd("WinEnter", {
  group = group,
  callback = function()
    if panel.has_focus() and chat.conversation.session then
      M.with_conversation(chat.redraw)
    end
  end,
})
vim.api.nvim_create_autocmd("FocusGained", {
  group = group,
  callback = function()
    if panel.windows() then
      M.refresh()
    end
  end,
})

return M
