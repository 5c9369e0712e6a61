-- What the server's notifications do to the chat.
local Conversation = require("pillion.chat.conversation")
local actions = require("pillion.actions")
local chat = require("pillion.chat")
local history = require("pillion.chat.history")
local panel = require("pillion.chat.panel")
local state = require("pillion.state")

local M = {}

---@type table<string, boolean> the jobs that have begun a turn
local begun = {}

---@param job table
---@return boolean
function M.has_begun(job)
  return begun[job.id] == true
end

---Handles pillion/event. The chat turns to whichever conversation starts a turn, as by a code action.
---@param event table
function M.on_event(event)
  if event.type == "turnStarted" then
    begun[event.job] = true
    panel.open()
    local is_next = event.session == chat.conversation.session and event.turn == #chat.conversation.turns + 1
    if event.session and not is_next then
      history.show({ session = event.session })
    end
  end
  history.take(event)
end

---@type table[] the proposals of the state before
local earlier_proposals = {}

function M.on_state()
  for _, proposal in ipairs(vim.list_extend(vim.list_slice(earlier_proposals), state.proposals)) do
    local card = chat.conversation.cards[proposal.id]
    if card then
      chat.conversation:touch(card)
    end
  end
  earlier_proposals = state.proposals
  chat.redraw()
end

---Shows a proposal that no turn of this editor made.
---@param proposal table
function M.on_arrival(proposal)
  if proposal.session and proposal.session == chat.conversation.session then
    history.refresh()
  elseif panel.windows() then
    local event = { proposal = proposal.id, revision = proposal.revision, summary = proposal.summary }
    chat.conversation:add_card(proposal.id, { event = event })
    chat.redraw()
  end
end

---Handles pillion/done.
---@param job table
function M.on_done(job)
  local was_turn = begun[job.id]
  chat.conversation:unqueue(function(message)
    return message.job == job.id
  end)
  local offered = was_turn and {} or actions.of(job.actions)
  if job.needsSetup then
    offered = { actions.subcommand("Set a model up", "setup"), actions.subcommand("Open the settings", "settings") }
  end
  if not was_turn or job.session == chat.conversation.session then
    chat.aftermath = { actions = offered, trouble = not was_turn and job.error or nil }
  end
  if job.needsSetup or job.error and job.session then
    panel.open()
  elseif job.document and not job.session and not job.proposal then
    history.show_text(job.kind, job.title, table.concat(vim.fn.readfile(vim.uri_to_fname(job.document)), "\n"))
  end
  chat.redraw()
end

---Forgets what only the server that has gone knew.
function M.on_server_exit()
  local conversation = chat.conversation
  conversation:settle()
  conversation.queued = {}
  begun = {}
  if conversation.session and #conversation.turns == 0 then -- it was never stored
    chat.conversation = Conversation.new()
    chat.conversation.starts_afresh = true
  end
  history.abandon()
  chat.redraw()
end

return M
