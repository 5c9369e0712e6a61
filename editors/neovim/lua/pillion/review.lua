-- The subcommands that act on a proposal. Each works out which hunks are meant
-- and leaves the rest to the server.
local client = require("pillion.client")
local comments = require("pillion.comments")
local hunks = require("pillion.hunks")
local keys = require("pillion.keys")
local state = require("pillion.state")
local ui = require("pillion.ui")

local M = {}

---Calls back with the current buffer's pending proposal, or else the only one,
---or else the one that the user picks.
---@param chosen fun(proposal: table)
function M.with_proposal(chosen)
  local items = hunks.at_cursor() and { hunks.at_cursor() } or hunks.within(1, math.huge, state.is_pending)
  local proposals = {}
  for _, item in ipairs(#items > 0 and items or state.pending()) do
    if proposals[#proposals] ~= item.proposal then
      table.insert(proposals, item.proposal)
    end
  end
  if #proposals == 0 then
    return ui.say("no proposal is pending")
  end
  ui.choose(proposals, "Which proposal?", function(proposal)
    return proposal.summary
  end, chosen)
end

---Runs a command on a whole proposal.
---@param command string
function M.on_proposal(command)
  -- A review document is of one revision, which the server knows by its name.
  if vim.bo.filetype == "diff" and client.is_document(0) and command ~= "review" then
    return client.execute(command, { uri = vim.uri_from_bufnr(0) })
  end
  M.with_proposal(function(proposal)
    if command == "check" then
      return client.execute(
        command,
        { proposal = proposal.id, tests = require("pillion.actions").tests_of(proposal) and true }
      )
    end
    client.execute(command, { proposal = proposal.id, revision = proposal.revision })
  end)
end

---@param command string
---@param items pillion.Item[]
local function on_hunks(command, items)
  local proposal, numbers = items[1].proposal, {}
  for _, item in ipairs(items) do
    if item.proposal == proposal then
      table.insert(numbers, item.hunk.number)
    end
  end
  client.execute(command, { proposal = proposal.id, revision = proposal.revision, hunks = numbers })
end

---In the server's review document, its own code actions know the hunk.
---@param command string
---@param otherwise function
---@param use? fun(argument: table) in place of running the command
local function by_code_action(command, otherwise, use)
  if vim.bo.filetype ~= "diff" then
    return otherwise()
  end
  local params = vim.lsp.util.make_range_params(0, "utf-16")
  params.context = { diagnostics = {} }
  client.request("textDocument/codeAction", params, function(actions)
    for _, action in ipairs(actions or {}) do
      local found = action.command
      if found and found.command == "pillion." .. command and #(found.arguments[1].hunks or {}) == 1 then
        if use then
          return use(found.arguments[1])
        end
        return client.execute(command, found.arguments[1])
      end
    end
    otherwise()
  end)
end

local function say_no_hunk()
  ui.say(
    #state.pending() == 0 and "no hunk is pending"
      or ("no pending hunk here; %s goes to the next"):format(keys.hint("next"))
  )
end

---Accepts, rejects or redoes the hunk under the cursor, those in a range, the
---file's or all.
---@param command "accept"|"reject"|"refine"
---@param call pillion.Call
function M.decide(command, call)
  if call.text == "all" then
    return M.on_proposal(command)
  end
  local items = { hunks.at_cursor() }
  if call.text == "file" then
    items = hunks.within(1, math.huge, state.is_pending)
  elseif call.range > 0 then
    items = hunks.within(call.line1, call.line2, state.is_pending)
  end
  if #items > 0 then
    return on_hunks(command, items)
  end
  by_code_action(command, say_no_hunk)
end

---Undoes the last accept, or the accepted hunk under the cursor.
---@param call pillion.Call
function M.undo(call)
  if call.text ~= "hunk" and call.range == 0 then
    return client.execute("undo")
  end
  local items = hunks.within(call.line1, call.line2, function(item)
    return item.hunk.state == "accepted"
  end)
  if #items > 0 then
    return on_hunks("undo", items)
  end
  by_code_action("undo", function()
    ui.say("no accepted hunk here")
  end)
end

---Takes back the rejection of the hunk under the cursor, or else of one that the user picks.
---@param call pillion.Call
function M.restore(call)
  local function is_rejected(item)
    return item.hunk.state == "rejected"
  end
  local here = hunks.within(call.line1, call.line2, is_rejected)
  if #here > 0 then
    return on_hunks("restore", here)
  end
  by_code_action("restore", function()
    local rejected = vim.iter(state.hunks):filter(is_rejected):rev():totable()
    if #rejected == 0 then
      return ui.say("no hunk is rejected")
    end
    ui.choose(rejected, "Take which rejection back?", function(item)
      local hunk = item.hunk
      return ("%s:%d  %s"):format(item.file.path, hunk.range.start.line + 1, vim.trim(hunk.new[1] or hunk.old[1] or ""))
    end, function(item)
      on_hunks("restore", { item })
    end)
  end)
end

---Calls back with the pending hunk under the cursor, in its file or in the review document.
---@param use fun(item: pillion.Item)
local function with_hunk(use)
  local here = hunks.at_cursor()
  if here then
    return use(here)
  end
  by_code_action("reject", say_no_hunk, function(named)
    local item = vim.iter(state.hunks):find(function(candidate)
      local proposal = candidate.proposal
      return proposal.id == named.proposal
        and proposal.revision == named.revision
        and candidate.hunk.number == named.hunks[1]
    end)
    if item then
      use(item)
    else
      ui.say("the proposal has been revised; review it again")
    end
  end)
end

function M.edit()
  with_hunk(require("pillion.hunk_editor").open)
end

---Notes a comment on the hunk under the cursor. An empty one removes it.
---@param call pillion.Call
function M.comment(call)
  with_hunk(function(item)
    local function note(text)
      comments.set(item, text)
      require("pillion.inline").draw()
      local count = require("pillion.words").count(#comments.of(item.proposal.id), "comment")
      ui.say(("%s to send with %s"):format(count, keys.hint("refine")))
    end
    if call.text ~= "" then
      return note(call.text)
    end
    require("pillion.prompt").open("Comment on hunk " .. item.hunk.number, note, comments.get(item) or "")
  end)
end

---Asks for changes to a proposal, with the comments on its hunks.
---@param call pillion.Call
function M.refine(call)
  M.with_proposal(function(proposal)
    local noted, forget = comments.of(proposal.id)
    local function send(text)
      local argument = { proposal = proposal.id, revision = proposal.revision, prompt = text, comments = noted }
      client.run("refine", argument, function(job)
        if job and job.state == "done" then
          forget()
          require("pillion.inline").draw()
        end
      end)
    end
    if call.text ~= "" then
      send(call.text)
    elseif #noted > 0 then
      local count = require("pillion.words").count(#noted, "comment")
      require("pillion.prompt").open(("Refine · Enter sends %s, and what you add"):format(count), send, "")
    else
      require("pillion.prompt").open("Refine · " .. proposal.summary, send)
    end
  end)
end

function M.diff()
  local item = hunks.at_cursor() or hunks.within(1, math.huge, state.is_pending)[1] or state.pending()[1]
  if not item then
    return ui.say("no hunk is pending")
  end
  require("pillion.views").diff(item)
end

return M
